// The grid kernels' signatures. Each is described beside its source, in assembly/grid-*.
import type { Arena } from './arena.js';

type Address = number;
type Global = { readonly value: number };

export interface GridBuildKernel {
  readonly FACING_SCRATCH_BYTES: Global;
  readonly FULL_CREDIT: Global;
  useFacing(radius: number, scratch: Address): void;
  useStamp(stamp: Address, radius: number, rowBytes: number): void;
  classifyRow(cells: Address, count: number, classes: Address, merge: number, threshold: number): void;
  findSurfaceRow(classes: Address, width: number): number;
  stampRow(classes: Address, nearness: Address, facings: Address, width: number): void;
  creditRow(nearness: Address, width: number, pitch: number, credits: Address, nodes: Address): void;
  poolWith(bytes: Address, count: number, shift: number): void;
  interleaveRow(source: Address, sourceStep: number, count: number, words: Address, rowBytes: number): void;
  markFreeRow(classes: Address, width: number, squares: Address, firstCell: number, squareCells: number): void;
  openLanes(squares: Address, count: number, y: number, level: number, blocks: Address): void;
}

export interface GridFieldKernel {
  readonly FACINGS: Global;
  readonly MAX_POINTS: Global;
  readonly PRIOR_POINTS: Global;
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
  descend(
    pose: Address,
    prior: Address,
    count: number,
    scale: number,
    range: number,
    settled: number,
    steps: number,
  ): void;
  traceBeams(clear: number, patchCells: number): number;
  screenBeams(
    count: number,
    x: number,
    y: number,
    cosine: number,
    sine: number,
    clear: number,
    patchCells: number,
    most: number,
  ): number;
  gatherEvidence(tolerance: number, out: Address): void;
  supportOf(shiftX: number, shiftY: number, turn: number): number;
}

export interface GridSearchKernel {
  readonly FULL_CREDIT: Global;
  readonly SAMPLE_POINTS: Global;
  readonly LEVEL_BYTES: Global;
  readonly ANGLE_BYTES: Global;
  readonly ENTRY_BYTES: Global;
  readonly CUBE_BYTES: Global;
  readonly SCRATCH_BYTES: Global;
  useScratch(scratch: Address): void;
  useLevel(
    records: Address,
    index: number,
    origin: Address,
    rowBytes: number,
    planeBytes: number,
    free: Address,
    blocksPerRow: number,
    probes: Address,
  ): void;
  addTable(level: number, span: number, pitchBits: number, firstPlane: number): void;
  usePoints(xs: Address, ys: Address, scratch: Address, angles: number): void;
  useWindow(x0: number, y0: number, x1: number, y1: number, angles: number, onlyFree: boolean): void;
  turnSample(count: number, cosine: number, sine: number, stepCosine: number, stepSine: number): void;
  aimProbes(level: number): void;
  correlate(x: number, y: number, perNodeSquared: number, perAngleSquared: number, out: Address): number;
  useQueues(queues: Address, buckets: number, entries: Address, entryCount: number): void;
  useCubes(cubes: Address): void;
  seedRow(level: number, blockRow: number, ceiling: number): void;
  expand(ceiling: number, limit: number): number;
  isCrowded(leaves: number): number;
  trim(ceiling: number, leaves: number): number;
  blockCost(): number;
  leafCost(): number;
  popLeaf(out: Address): void;
  stepToBest(leaf: Address): number;
}

export const loadGridBuildKernel = (arena: Arena): GridBuildKernel => arena.instantiate('grid-build');
export const loadGridFieldKernel = (arena: Arena): GridFieldKernel => arena.instantiate('grid-field');
export const loadGridSearchKernel = (arena: Arena): GridSearchKernel => arena.instantiate('grid-search');
