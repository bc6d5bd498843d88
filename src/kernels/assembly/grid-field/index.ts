// A scan against the field of a prepared grid. Lengths are in cells, whose centres lie at whole numbers.
export { FACINGS } from '../grid-layout';
export { screenBeams, traceBeams } from './beams';
export { gatherEvidence, supportOf } from './evidence';
export { MAX_POINTS, useField, useScan, WORK_BYTES } from './field';
export { linearize } from './linearize';
export { place } from './placing';
export { descend, PRIOR_POINTS } from './refinement';
export { findNormals, spreadOut, thin } from './thinning';
export { thinForeground, thinSpecks } from './foreground';
