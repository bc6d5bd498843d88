// The grid kernels' signatures. Each is described beside its source, in assembly/grid-*.
import type { Arena } from './arena.js';

type Address = number;
type Global = { readonly value: number };

export interface GridBuildKernel {
  readonly FACING_SCRATCH_BYTES: Global;
  useFacing(radius: number, scratch: Address): void;
  useStamp(stamp: Address, radius: number, rowBytes: number): void;
  classifyRow(cells: Address, count: number, classes: Address, merge: number, threshold: number): void;
  findSurfaceRow(classes: Address, width: number): number;
  stampRow(classes: Address, nearness: Address, facings: Address, width: number): void;
  seedRow(classes: Address, width: number, nodes: Address, nodesPerRow: number, pitch: number, rise: number): void;
  spreadRow(row: Address, width: number, direction: 1 | -1): void;
  poolWith(bytes: Address, count: number, shift: number): void;
  interleaveRow(source: Address, sourceStep: number, count: number, words: Address, rowBytes: number): void;
  markFreeRow(classes: Address, width: number, lanes: Address, firstCell: number, cells: number): void;
}

export interface GridFieldKernel {
  readonly FACINGS: Global;
  readonly MAX_POINTS: Global;
  readonly WORK_BYTES: Global;
  useField(
    classes: Address,
    nearness: Address,
    facings: Address,
    width: number,
    height: number,
    reach: number,
    grain: number,
  ): void;
  useScan(xs: Address, ys: Address, starts: Address, tensors: Address, normals: Address, work: Address): void;
  thinForeground(points: Address, count: number, sensor: Address, gap: number, width: number): number;
  thinSpecks(points: Address, count: number, sensor: Address, gap: number, reach: number, limit: number): number;
  thin(points: Address, count: number, side: number, limit: number, slots: Address): number;
  findNormals(points: Address, count: number, normals: Address): void;
  spreadOut(
    points: Address,
    count: number,
    originX: number,
    originY: number,
    scale: number,
    xs: Address,
    ys: Address,
  ): void;
  place(count: number, x: number, y: number, cosine: number, sine: number): void;
  linearize(scaleSquared: number, out: Address): void;
  traceBeams(clear: number, patchCells: number): number;
  gatherEvidence(tolerance: number, out: Address): void;
  supportOf(shiftX: number, shiftY: number, turn: number): number;
}

export interface GridSearchKernel {
  readonly MISS_COST: Global;
  readonly NEARNESS: Global;
  readonly STRAIGHT: Global;
  readonly loadCount: Global;
  readonly PROBE_BYTES: Global;
  readonly ENTRY_BYTES: Global;
  useLevel(
    records: Address,
    index: number,
    table: Address,
    rowBytes: number,
    planeBytes: number,
    pitchBits: number,
    cover: number,
    free: Address,
    blocksPerRow: number,
  ): void;
  useProbes(level: number, scratch: Address, count: number): void;
  useWindow(x0: number, y0: number, x1: number, y1: number, angles: number, points: number, onlyFree: boolean): void;
  aimProbes(
    xs: Address,
    ys: Address,
    wanted: Address,
    cosine: number,
    sine: number,
    stepCosine: number,
    stepSine: number,
  ): void;
  mergeProbes(level: number, wanted: Address): void;
  correlate(x: number, y: number, perNodeSquared: number, perAngleSquared: number, out: Address): number;
  useQueues(queues: Address, buckets: number, topLevel: number, entries: Address, entryCount: number): void;
  seedRow(blockRow: number, ceiling: number): void;
  expand(ceiling: number, limit: number): number;
  isCrowded(leaves: number): number;
  trim(ceiling: number, leaves: number): number;
  bestCost(level: number): number;
  popLeaf(out: Address): void;
}

export const loadGridBuildKernel = (arena: Arena): GridBuildKernel => arena.instantiate('grid-build');
export const loadGridFieldKernel = (arena: Arena): GridFieldKernel => arena.instantiate('grid-field');
export const loadGridSearchKernel = (arena: Arena): GridSearchKernel => arena.instantiate('grid-search');
