// Prepares a grid. Most calls do one row, so that the engine can swap in optimized code as it goes.
export { classifyRow, findSurfaceRow, stampRow, useStamp } from './surfaces';
export { creditRow, interleaveRow, markFreeRow, openLanes, poolWith } from './lattice';
export { FULL_CREDIT } from '../grid-layout';
export { FACING_SCRATCH_BYTES, useFacing } from './facing';
