// A scan against the field of a prepared grid. Lengths are in cells, whose centres lie at whole numbers.
export { useField } from './field';
export { thin, spreadOut } from './thinning';
export { linearize } from './linearize';
export { countThrough, gatherEvidence, supportOf } from './evidence';
export { FACINGS } from '../grid-layout';
