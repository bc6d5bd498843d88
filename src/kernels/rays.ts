import { Arena } from './arena.js';

/** Origin x, y, z, phase of the movers' keys (0 to 1), unit direction x, y, z, reach. */
export const RAY_FLOATS = 8;
/** The four columns of bodyFromScene, each padded to four, then their change until the next key. */
export const KEY_FLOATS = 32;
/** Boxes carry their number as a float32. */
export const MAX_TREE_ITEMS = 2 ** 24;

const NODE_BYTES = 128;
const ITEM_WORDS = 16;
const BOX_FLOATS = 8;
const SCRATCH_BYTES = 8192;
const TRIANGLES_PER_LEAF = 2;

interface Exports {
  buildTree(nodes: number, boxes: number, count: number, items: number, leafItems: number, scratch: number): void;
  finishTriangle(triangle: number, body: number): void;
  cast(
    triangleTree: number,
    instanceTree: number,
    moverTree: number,
    rays: number,
    count: number,
    ranges: number,
    bodies: number,
    scratch: number,
  ): void;
}

/** A mesh's tree, placed in the scene. */
export interface Instance {
  readonly tree: number;
  readonly body: number;
  /** In the kernel's arena. */
  readonly keys: Float32Array;
  /** Low x, y, z and high x, y, z, over all its keys. */
  readonly bounds: number[];
}

/** Room for a tree, which can be built in it again and again. */
export interface TreeSpace {
  readonly nodes: number;
  readonly boxes: Float32Array;
  readonly items: number;
}

/** Rays and what they hit: infinity and -1 for nothing. */
export interface RayBatch {
  readonly count: number;
  readonly rays: Float32Array;
  readonly ranges: Float32Array;
  readonly bodies: Int32Array;
}

/** Bounding volume hierarchies and their traversal. A tree is named by its address, and the empty one by 0. */
export class RayKernel {
  readonly arena = new Arena();
  private readonly exports = this.arena.instantiate<Exports>('rays');
  private readonly scratch = this.arena.allocate(SCRATCH_BYTES);

  treeSpace(count: number): TreeSpace {
    return {
      // Only a node of leaves has fewer than four children. Pages that stay unused cost nothing.
      nodes: this.arena.allocate((Math.ceil((count * 2) / 3) + 1) * NODE_BYTES),
      boxes: this.arena.array(Float32Array, count * BOX_FLOATS),
      items: this.arena.allocate(count * ITEM_WORDS * 4),
    };
  }

  /** `corners` has nine finite numbers a triangle, and `bodies` one. */
  triangleTree(corners: Float32Array, bodies: Int32Array): number {
    const count = bodies.length;
    if (count === 0) return 0;
    const { nodes, boxes, items } = this.sortTriangles(corners);
    const triangles = this.arena.view(Float32Array, items, count * ITEM_WORDS);
    for (let i = 0; i < count; i++) {
      const source = boxes[i * BOX_FLOATS + 3];
      for (let corner = 0; corner < 3; corner++) {
        for (let axis = 0; axis < 3; axis++) {
          triangles[i * ITEM_WORDS + axis * 4 + corner] = corners[source * 9 + corner * 3 + axis];
        }
      }
      this.exports.finishTriangle(items + i * ITEM_WORDS * 4, bodies[source]);
    }
    return nodes;
  }

  /** The triangles' indices in the order of a tree's leaves, which keeps neighbours together. */
  spatialOrder(corners: Float32Array): Float32Array {
    return this.sortTriangles(corners).boxes.filter((_, i) => i % BOX_FLOATS === 3);
  }

  instanceTree(instances: readonly Instance[], { nodes, boxes, items } = this.treeSpace(instances.length)): number {
    if (instances.length === 0) return 0;
    instances.forEach(({ bounds: [x0, y0, z0, x1, y1, z1] }, i) =>
      boxes.set([x0, y0, z0, i, x1, y1, z1], i * BOX_FLOATS),
    );
    this.exports.buildTree(nodes, boxes.byteOffset, instances.length, items, 1, this.scratch);
    const words = this.arena.view(Uint32Array, items, instances.length * ITEM_WORDS);
    for (let i = 0; i < instances.length; i++) {
      const { tree, body, keys } = instances[boxes[i * BOX_FLOATS + 3]];
      words.set([tree, body, keys.byteOffset, keys.length / KEY_FLOATS], i * ITEM_WORDS);
    }
    return nodes;
  }

  batch(count: number): RayBatch {
    return {
      count,
      rays: this.arena.array(Float32Array, count * RAY_FLOATS),
      ranges: this.arena.array(Float32Array, count + 3).subarray(0, count),
      bodies: this.arena.array(Int32Array, count + 3).subarray(0, count),
    };
  }

  /** Fastest where consecutive rays are neighbours. */
  cast(triangleTree: number, instanceTree: number, moverTree: number, { count, rays, ranges, bodies }: RayBatch): void {
    this.exports.cast(
      triangleTree,
      instanceTree,
      moverTree,
      rays.byteOffset,
      count,
      ranges.byteOffset,
      bodies.byteOffset,
      this.scratch,
    );
  }

  private sortTriangles(corners: Float32Array): TreeSpace {
    const count = corners.length / 9;
    const { nodes, boxes, items } = this.treeSpace(count);
    for (let i = 0; i < count; i++) {
      for (let axis = 0, at = i * 9; axis < 3; axis++, at++) {
        boxes[i * BOX_FLOATS + axis] = Math.min(corners[at], corners[at + 3], corners[at + 6]);
        boxes[i * BOX_FLOATS + 4 + axis] = Math.max(corners[at], corners[at + 3], corners[at + 6]);
      }
      boxes[i * BOX_FLOATS + 3] = i;
    }
    this.exports.buildTree(nodes, boxes.byteOffset, count, items, TRIANGLES_PER_LEAF, this.scratch);
    return { nodes, boxes, items };
  }
}
