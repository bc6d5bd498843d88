import { InputError } from '../errors.js';

/** They take 3 GB. */
export const MAX_VOXELS = 1 << 26;

/** A sparse set of cubes, numbered as they come, each with the centroid of its points. A grid's cells lie at z = 0. */
export class Voxels {
  count = 0;
  /** x, y, z triples. */
  private means = new Float32Array(3 << 10);
  private places = new Int32Array(3 << 10);
  private pointCounts = new Uint32Array(1 << 10);
  /** Open addressing: a voxel's number plus one. */
  private slots = new Int32Array(2 << 10);

  constructor(readonly metres: number) {}

  /** Returns the number of the point's voxel. */
  add(x: number, y: number, z: number): number {
    if (this.count === this.pointCounts.length) this.grow();
    const i = Math.floor(x / this.metres);
    const j = Math.floor(y / this.metres);
    const k = Math.floor(z / this.metres);
    const slot = this.slotOf(i, j, k);
    const { means, places } = this;
    if (this.slots[slot] === 0) {
      places[3 * this.count] = i;
      places[3 * this.count + 1] = j;
      places[3 * this.count + 2] = k;
      this.slots[slot] = ++this.count;
    }
    const voxel = this.slots[slot] - 1;
    const share = 1 / ++this.pointCounts[voxel];
    means[3 * voxel] += share * (x - means[3 * voxel]);
    means[3 * voxel + 1] += share * (y - means[3 * voxel + 1]);
    means[3 * voxel + 2] += share * (z - means[3 * voxel + 2]);
    return voxel;
  }

  addAll(points: Float32Array): this {
    for (let at = 0; at < points.length; at += 3) this.add(points[at], points[at + 1], points[at + 2]);
    return this;
  }

  /** The number of the point's voxel, or -1. */
  find(x: number, y: number, z: number): number {
    const { metres } = this;
    return this.slots[this.slotOf(Math.floor(x / metres), Math.floor(y / metres), Math.floor(z / metres))] - 1;
  }

  pointCount(voxel: number): number {
    return this.pointCounts[voxel];
  }

  /** A voxel's place along an axis, in voxels. */
  place(voxel: number, axis: number): number {
    return this.places[3 * voxel + axis];
  }

  /** The other voxels within `reach` voxels along x and y, and `rise` along z. */
  around(voxel: number, reach: number, rise = reach): number[] {
    const [x, y, z] = [this.place(voxel, 0), this.place(voxel, 1), this.place(voxel, 2)];
    const others: number[] = [];
    for (let i = x - reach; i <= x + reach; i++) {
      for (let j = y - reach; j <= y + reach; j++) {
        for (let k = z - rise; k <= z + rise; k++) {
          const other = this.slots[this.slotOf(i, j, k)] - 1;
          if (other >= 0 && other !== voxel) others.push(other);
        }
      }
    }
    return others;
  }

  get centroids(): Float32Array {
    return this.means.subarray(0, 3 * this.count);
  }

  private slotOf(i: number, j: number, k: number): number {
    const { slots, places } = this;
    const hash = Math.imul(i, 0x2c1b3c6d) + Math.imul(j, 0x297a2d39) + Math.imul(k, 0x1b873593);
    const mask = slots.length - 1;
    for (let slot = (Math.imul(hash ^ (hash >>> 15), 0x735a2d97) >>> 4) & mask; ; slot = (slot + 1) & mask) {
      const at = 3 * (slots[slot] - 1);
      if (at < 0 || (places[at] === i && places[at + 1] === j && places[at + 2] === k)) return slot;
    }
  }

  private grow(): void {
    const { count, means, places, pointCounts } = this;
    if (count >= MAX_VOXELS)
      throw new InputError(
        `fills over ${MAX_VOXELS >> 20} million voxels of ${this.metres} m: use a coarser resolution`,
      );
    (this.means = new Float32Array(6 * count)).set(means);
    (this.places = new Int32Array(6 * count)).set(places);
    (this.pointCounts = new Uint32Array(2 * count)).set(pointCounts);
    this.slots = new Int32Array(4 * count);
    for (let at = 0; at < places.length; at += 3)
      this.slots[this.slotOf(places[at], places[at + 1], places[at + 2])] = at / 3 + 1;
  }
}

/** The centroid of the points in each voxel. */
export const thin = (points: Float32Array, metres: number): Float32Array => new Voxels(metres).addAll(points).centroids;

/** The points whose number passes. */
export function selectPoints(points: Float32Array, passes: (index: number) => boolean): Float32Array {
  const kept = new Float32Array(points.length);
  let length = 0;
  for (let at = 0; at < points.length; at += 3)
    if (passes(at / 3)) for (let axis = 0; axis < 3; axis++) kept[length++] = points[at + axis];
  return kept.slice(0, length);
}
