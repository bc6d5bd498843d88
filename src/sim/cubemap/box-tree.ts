import { boundsOf } from '../scene.js';

/** Low x, y, z and a leaf's first triangle, then high x, y, z and a leaf's count or minus the node after a branch's last. */
export const NODE_FLOATS = 8;
const LEAF_TRIANGLES = 4;
// Fewer triangles than this cost less to draw than to cull, or to leave out between two draw calls.
export const CLUSTER_TRIANGLES = 32;

/** A run of triangles, their box, and the two parts of the run. */
export interface Cluster {
  readonly first: number;
  readonly end: number;
  readonly bounds: number[];
  readonly parts: Cluster[];
  readonly firstNode: number;
  readonly endNode: number;
}

/** Nested boxes, depth first, so that a shader can walk them without a stack. Their upper levels are also clusters. */
export class BoxTree {
  private readonly records: Float32Array;
  private readonly areas: Float32Array;
  private count = 0;

  /** For triangles in an order that keeps neighbours together. */
  constructor(private readonly corners: Float32Array) {
    this.areas = new Float32Array(corners.length / 9);
    // No cut leaves a triangle alone, so there are no more nodes than triangles.
    this.records = new Float32Array(this.areas.length * NODE_FLOATS);
  }

  get nodes(): Float32Array {
    return this.records.subarray(0, this.count * NODE_FLOATS);
  }

  add(first: number, end: number): Cluster {
    const firstNode = this.count;
    if (end > first) this.count++;
    const cuts = end - first > LEAF_TRIANGLES ? [first, this.cut(first, end), end] : [];
    const parts = cuts.slice(1).map((to, i) => this.add(cuts[i], to));
    const bounds = boundsOf(
      parts.length > 0 ? [...parts[0].bounds, ...parts[1].bounds] : this.corners.subarray(first * 9, end * 9),
    );
    if (end > first) {
      const at = firstNode * NODE_FLOATS;
      for (let axis = 0; axis < 3; axis++) {
        // The margin covers the rounding of the shader's tests.
        const margin = 1e-4 + 1e-6 * Math.max(-bounds[axis], bounds[axis + 3]);
        this.records[at + axis] = bounds[axis] - margin;
        this.records[at + 4 + axis] = bounds[axis + 3] + margin;
      }
      this.records[at + 3] = first;
      this.records[at + 7] = parts.length > 0 ? -this.count : end - first;
    }
    return { first, end, bounds, parts: end - first > CLUSTER_TRIANGLES ? parts : [], firstNode, endNode: this.count };
  }

  /** Where the two boxes' areas, each times its triangles, sum to the least. Never near an end, which bounds the depth. */
  private cut(first: number, end: number): number {
    const least = Math.max(2, (end - first) >> 5);
    const [before, after] = [boundsOf([]), boundsOf([])];
    for (let at = end - 1; at > first; at--) this.areas[at] = this.grow(after, at);
    let [best, bestCost] = [(first + end) >> 1, Infinity];
    for (let at = first + 1; at <= end - least; at++) {
      const cost = this.grow(before, at - 1) * (at - first) + this.areas[at] * (end - at);
      if (at - first >= least && cost < bestCost) [best, bestCost] = [at, cost];
    }
    return best;
  }

  /** Makes a box hold a triangle, and returns half its area. */
  private grow(box: number[], triangle: number): number {
    const { corners } = this;
    for (let axis = 0, at = triangle * 9; axis < 3; axis++, at++) {
      box[axis] = Math.min(box[axis], corners[at], corners[at + 3], corners[at + 6]);
      box[axis + 3] = Math.max(box[axis + 3], corners[at], corners[at + 3], corners[at + 6]);
    }
    const x = box[3] - box[0];
    const y = box[4] - box[1];
    return x * y + (x + y) * (box[5] - box[2]);
  }
}
