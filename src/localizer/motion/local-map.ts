// The surfaces that the robot has seen lately, in the local frame. Its size follows the view, not the length of the run.
import { type Pose, toRotationMatrix } from '../../geometry/pose.js';
import { KIND, Kind, NORMAL, SURFEL_SIZE, type Surfels, WEIGHT } from './surfels.js';

/** After its position and normal, an entry has the travel at which it was last seen. */
const SEEN_AT = 6;
/** And whether it is taken to stand still. What may be a person has to be seen in one place by two key scans. */
export const IS_SETTLED = 7;
/** Surfels whose normals are further apart belong to different surfaces, such as the two faces of a wall. */
const SAME_FACING_COSINE = 0.8;
/** What has not been seen for this much travel is forgotten, before drift can make a second copy of it. */
const KEPT_METRES = 8;
/** Bounds a cell in which things come and go while the robot stands. The entry seen longest ago makes room. */
const MAX_CELL_ENTRIES = 32;

export interface LocalMapScale {
  readonly planar: boolean;
  /** How far `findNearest` looks. */
  readonly reachMetres: number;
  /** A surfel this near to a known one adds nothing. */
  readonly spacingMetres: number;
}

export const SCALES = {
  planar: { planar: true, reachMetres: 0.32, spacingMetres: 0.08 },
  spatial: { planar: false, reachMetres: 1, spacingMetres: 0.4 },
};

/** Cells wrap round after 100 m or more, so far places may share one. The distance to an entry tells them apart. */
const CELL_COUNT = 1 << 16;
const planarCell = (x: number, y: number): number => ((x & 255) << 8) | (y & 255);
const spatialCell = (x: number, y: number, z: number): number => ((x & 63) << 10) | ((y & 63) << 4) | (z & 15);

export class LocalMap {
  /** The cell in which `findNearest` found an entry. */
  cell: number[] = [];
  private readonly cells = new Array<number[] | undefined>(CELL_COUNT).fill(undefined);
  private readonly used = new Set<number>();
  private readonly perCell: number;
  private sweptAtMetres = 0;

  constructor(readonly scale: LocalMapScale) {
    this.perCell = 1 / ((scale.planar ? 1.25 : 2) * scale.reachMetres);
  }

  get isEmpty(): boolean {
    return this.used.size === 0;
  }

  /** How many surfels it holds. */
  get size(): number {
    let length = 0;
    for (const cell of this.cells) length += cell?.length ?? 0;
    return length / SURFEL_SIZE;
  }

  clear(): void {
    this.forgetBefore(Infinity);
  }

  /** The index in `cell` of the nearest entry within `metres`, at most the reach, that faces the same way; or -1. */
  findNearest(x: number, y: number, z: number, nx: number, ny: number, nz: number, metres: number): number {
    const { perCell, cells } = this;
    const { planar } = this.scale;
    const rise = planar ? 0 : metres;
    const lastX = Math.floor((x + metres) * perCell);
    const lastY = Math.floor((y + metres) * perCell);
    const lastZ = Math.floor((z + rise) * perCell);
    let least = metres * metres;
    let nearest = -1;
    for (let i = Math.floor((x - metres) * perCell); i <= lastX; i++) {
      for (let j = Math.floor((y - metres) * perCell); j <= lastY; j++) {
        for (let k = Math.floor((z - rise) * perCell); k <= lastZ; k++) {
          const cell = cells[planar ? planarCell(i, j) : spatialCell(i, j, k)];
          if (cell === undefined) continue;
          for (let at = 0; at < cell.length; at += SURFEL_SIZE) {
            const dx = cell[at] - x;
            const dy = cell[at + 1] - y;
            const dz = cell[at + 2] - z;
            const squared = dx * dx + dy * dy + dz * dz;
            if (squared >= least) continue;
            if (cell[at + NORMAL] * nx + cell[at + NORMAL + 1] * ny + cell[at + NORMAL + 2] * nz < SAME_FACING_COSINE)
              continue;
            least = squared;
            nearest = at;
            this.cell = cell;
          }
        }
      }
    }
    return nearest;
  }

  /** Adds a key scan. What is known already stays where it was first seen, which is what holds drift down. */
  add({ values, length }: Surfels, localFromBase: Pose, travelMetres: number): void {
    const [r0, r1, r2, r3, r4, r5, r6, r7, r8] = toRotationMatrix(localFromBase.orientation);
    const [baseX, baseY, baseZ] = localFromBase.position;
    for (let at = 0; at < length; at += SURFEL_SIZE) {
      if (values[at + WEIGHT] === 0) continue;
      const x = r0 * values[at] + r1 * values[at + 1] + r2 * values[at + 2] + baseX;
      const y = r3 * values[at] + r4 * values[at + 1] + r5 * values[at + 2] + baseY;
      const z = r6 * values[at] + r7 * values[at + 1] + r8 * values[at + 2] + baseZ;
      const nx = r0 * values[at + NORMAL] + r1 * values[at + NORMAL + 1] + r2 * values[at + NORMAL + 2];
      const ny = r3 * values[at + NORMAL] + r4 * values[at + NORMAL + 1] + r5 * values[at + NORMAL + 2];
      const nz = r6 * values[at + NORMAL] + r7 * values[at + NORMAL + 1] + r8 * values[at + NORMAL + 2];
      const known = this.findNearest(x, y, z, nx, ny, nz, this.scale.spacingMetres);
      if (known < 0) {
        this.roomyCellAt(x, y, z).push(x, y, z, nx, ny, nz, travelMetres, Number(values[at + KIND] === Kind.Fixed));
        continue;
      }
      this.cell[known + SEEN_AT] = travelMetres;
      this.cell[known + IS_SETTLED] = 1;
    }
    if (travelMetres - this.sweptAtMetres < KEPT_METRES / 4) return;
    this.sweptAtMetres = travelMetres;
    this.forgetBefore(travelMetres - KEPT_METRES);
  }

  private roomyCellAt(x: number, y: number, z: number): number[] {
    const { perCell, scale } = this;
    const key = (scale.planar ? planarCell : spatialCell)(
      Math.floor(x * perCell),
      Math.floor(y * perCell),
      Math.floor(z * perCell),
    );
    const cell = (this.cells[key] ??= []);
    this.used.add(key);
    if (cell.length < MAX_CELL_ENTRIES * SURFEL_SIZE) return cell;
    let oldest = 0;
    for (let at = 0; at < cell.length; at += SURFEL_SIZE) if (cell[at + SEEN_AT] < cell[oldest + SEEN_AT]) oldest = at;
    cell.splice(oldest, SURFEL_SIZE);
    return cell;
  }

  private forgetBefore(travelMetres: number): void {
    for (const key of this.used) {
      const cell = this.cells[key] ?? [];
      let kept = 0;
      for (let at = 0; at < cell.length; at += SURFEL_SIZE) {
        if (cell[at + SEEN_AT] < travelMetres) continue;
        for (let k = 0; k < SURFEL_SIZE; k++) cell[kept++] = cell[at + k];
      }
      cell.length = kept;
      if (kept > 0) continue;
      this.cells[key] = undefined;
      this.used.delete(key);
    }
  }
}
