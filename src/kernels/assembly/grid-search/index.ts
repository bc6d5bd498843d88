// Searches over the lattice of a prepared grid. Positions are in nodes; angles are indices of the probes.
export { loadCount, MISS_COST, PROBE_BYTES, useLevel, useProbes, useWindow } from './blocks';
export { NEARNESS, STRAIGHT } from '../grid-layout';
export { aimProbes, mergeProbes } from './probes';
export { correlate } from './correlative';
export { bestCost, expand, isCrowded, popLeaf, trim, seedRow, useQueues, ENTRY_BYTES } from './tree';
