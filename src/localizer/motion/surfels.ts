// A scan as small pieces of surface, which is what the robot's own motion is measured by.

/** Each surfel is x, y, z, a unit normal that faces the sensor, a weight and a kind. */
export const SURFEL_SIZE = 8;
export const NORMAL = 3;
/** 0 for what is too rough to have a normal. It is seen, but not steered by. */
export const WEIGHT = 6;
export const KIND = 7;
/** What is movable may be a person, or a corner whose place depends on where it is seen from. */
export const Kind = { Fixed: 0, Movable: 1 } as const;

/** A list that keeps its memory from scan to scan. */
export class Surfels {
  values = new Float64Array(256 * SURFEL_SIZE);
  /** Of `values`, not a count of surfels. */
  length = 0;

  get count(): number {
    return this.length / SURFEL_SIZE;
  }

  copy({ values, length }: Surfels): void {
    if (this.values.length < length) this.values = new Float64Array(values.length);
    this.values.set(values.subarray(0, (this.length = length)));
  }

  push(
    x: number,
    y: number,
    z: number,
    normalX: number,
    normalY: number,
    normalZ: number,
    weight: number,
    kind: number = Kind.Fixed,
  ): void {
    if (this.length === this.values.length) {
      const full = this.values;
      (this.values = new Float64Array(2 * full.length)).set(full);
    }
    const { values, length: at } = this;
    values[at] = x;
    values[at + 1] = y;
    values[at + 2] = z;
    values[at + NORMAL] = normalX;
    values[at + NORMAL + 1] = normalY;
    values[at + NORMAL + 2] = normalZ;
    values[at + WEIGHT] = weight;
    values[at + KIND] = kind;
    this.length += SURFEL_SIZE;
  }
}
