// The surfaces that the robot has seen lately, in the local frame. Its size follows the view, not the length of the run.
import { type Pose, subtract, type Vec3 } from '../../geometry/pose.js';
import { Arena } from '../../kernels/arena.js';
import { Floats, Workspace } from '../../kernels/motion.js';
import type { Surfels } from './surfels.js';

/** What has not been seen for this much travel is forgotten, before drift can make a second copy of it. */
const KEPT_METRES = 8;
/** Room for every cell to be full, and for all that was outgrown on the way. */
const MOST_BYTES = 2 ** 30;
/** Of the kernel's layout. */
const CELLS = 1 << 16;
const MAP_WORDS = 4 + CELLS;
const CHUNK_FLOATS = 32;

export interface LocalMapScale {
  readonly planar: boolean;
  /** How far a surfel is paired. */
  readonly reachMetres: number;
  /** A surfel this near to a known one adds nothing. */
  readonly spacingMetres: number;
  /** How far off a lone surfel may be, beyond noise. A line must be thin, but a plane may lie across a far corner. */
  readonly surfelErrorMetres: number;
}

export const SCALES = {
  planar: { planar: true, reachMetres: 0.32, spacingMetres: 0.08, surfelErrorMetres: 0 },
  spatial: { planar: false, reachMetres: 1, spacingMetres: 0.4, surfelErrorMetres: 0.16 },
};

/** Shifting floats by whole metres hardly rounds them. */
const wholeMetresOf = (v: Vec3): Vec3 => [Math.round(v[0]), Math.round(v[1]), Math.round(v[2])];

export class LocalMap {
  readonly space = new Workspace(Arena.ofAtMost(MOST_BYTES));
  /** How many surfels it holds. */
  size = 0;
  /** The kernel's floats are about a place and a travel that follow the robot, so they stay exact. */
  private origin: Vec3 = [0, 0, 0];
  private originTravelMetres = 0;
  /** The first is the end of the chunks that are in use. */
  private readonly words = this.space.arena.array(Uint32Array, MAP_WORDS);
  readonly address = this.words.byteOffset;
  private chunks = new Floats(this.space.arena);
  private spareChunks = new Floats(this.space.arena);

  constructor(readonly scale: LocalMapScale) {
    this.words[1] = Number(scale.planar);
    this.space.arena.view(Float32Array, this.address, 3)[2] = 1 / ((scale.planar ? 1.25 : 2) * scale.reachMetres);
  }

  get isEmpty(): boolean {
    return this.size === 0;
  }

  clear(): void {
    this.rebuild(Infinity, this.origin, this.originTravelMetres, 0);
  }

  /** Writes a pose for the kernel, and returns its address. */
  place(localFromBase: Pose): number {
    return this.space.poses.putPoses([localFromBase], this.origin);
  }

  /** Adds a key scan. */
  add({ values, count }: Surfels, localFromBase: Pose, travelMetres: number): void {
    const { space, chunks } = this;
    const isFull = this.words[0] + 4 * CHUNK_FLOATS * count > chunks.address + chunks.values.byteLength;
    if (isFull || this.isEmpty || travelMetres - this.originTravelMetres >= KEPT_METRES / 4)
      this.rebuild(travelMetres - KEPT_METRES, wholeMetresOf(localFromBase.position), travelMetres, count);
    const surfels = space.surfels.put(values);
    const pose = this.place(localFromBase);
    const travel = travelMetres - this.originTravelMetres;
    this.size += space.kernel.addSurfels(this.address, surfels, count, pose, this.scale.spacingMetres, travel);
  }

  /** Keeps what was seen since some travel, about a new origin, with room for so many more. */
  private rebuild(leastTravelMetres: number, origin: Vec3, travelMetres: number, room: number): void {
    const from = this.chunks.address;
    // A chunk has four entries, and only the newest of a cell has fewer.
    const to = this.spareChunks.reserve(CHUNK_FLOATS * (Math.min(this.size, CELLS + (this.size >> 2)) + room));
    const [x, y, z] = subtract(origin, this.origin);
    const [least, travel] = [leastTravelMetres - this.originTravelMetres, travelMetres - this.originTravelMetres];
    this.size = this.space.kernel.moveEntries(this.address, from, to, least, x, y, z, travel);
    [this.chunks, this.spareChunks] = [this.spareChunks, this.chunks];
    this.origin = origin;
    this.originTravelMetres = travelMetres;
  }
}
