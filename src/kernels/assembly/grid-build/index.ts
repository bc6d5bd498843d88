// Prepares a grid. Most calls do one row, so that the engine can swap in optimized code as it goes.
export { classifyRow, findSurfaceRow, stampRow, useStamp } from './surfaces';
export { interleaveRow, markFreeRow, poolWith, seedRow, spreadRow } from './lattice';
export { FACING_SCRATCH_BYTES, useFacing } from './facing';
