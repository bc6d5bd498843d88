// Searches over the lattice of a prepared grid. Positions are in nodes; angles are indices of the probes.
export { FULL_CREDIT } from '../grid-layout';
export { SCRATCH_BYTES, useScratch } from './blocks';
export { correlate } from './correlative';
export { CUBE_BYTES, leafCost, popLeaf, trim, useCubes } from './leaves';
export { addTable, LEVEL_BYTES, SAMPLE_POINTS, useLevel, useWindow } from './levels';
export { stepToBest } from './neighbours';
export { aimProbes, ANGLE_BYTES, turnSample, usePoints } from './probes';
export { ENTRY_BYTES, useQueues } from './queues';
export { blockCost, expand, isCrowded, seedRow } from './tree';
