import { InputError } from '../../errors.js';
import type { TriangleMesh } from '../../geometry/mesh.js';
import { IDENTITY } from '../../geometry/pose.js';
import { MAX_TREE_ITEMS, RayKernel } from '../../kernels/rays.js';
import { type Scene, trianglesOf } from '../scene.js';
import { BoxTree, type Cluster, NODE_FLOATS } from './box-tree.js';
import { staticBuffer, Table } from './gl-objects.js';

const TRIANGLE_FLOATS = 12;

/** A scene's triangles on the device: as vertices for the first pass, and as tables for the second. */
export class Geometry {
  readonly triangles: Table;
  readonly nodes: Table;
  readonly merged: Cluster;
  private readonly clusters = new Map<TriangleMesh, Cluster>();
  private readonly firstEdgeVertex: number;
  private readonly corners: WebGLBuffer;
  private readonly digits: WebGLBuffer;

  constructor(
    private readonly gl: WebGLRenderingContext,
    scene: Scene,
  ) {
    const meshes = [...new Set([...scene.instanced, ...scene.movers].map(({ mesh }) => mesh))];
    const parts = [scene.merged, ...meshes.map((mesh) => [{ mesh, sceneFromBody: IDENTITY, body: 0 }])].map(
      trianglesOf,
    );
    const total = parts.reduce((sum, { bodies }) => sum + bodies.length, 0);
    if (total > MAX_TREE_ITEMS)
      throw new InputError(`the world has ${total} triangles; the limit with GL is ${MAX_TREE_ITEMS}`);

    // Three vertices a triangle, then two for the longest edge of each, and a spare, since GL has no empty buffers.
    this.firstEdgeVertex = total * 3;
    const corners = new Float32Array((total * 5 + 1) * 3);
    const digits = new Uint8Array((total * 5 + 1) * 4);
    const records = new Float32Array(total * TRIANGLE_FLOATS);
    const kernel = new RayKernel();
    const tree = new BoxTree(corners.subarray(0, total * 9));
    let triangle = 0;
    const [merged, ...clusters] = parts.map((part) => {
      const first = triangle;
      for (const source of kernel.spatialOrder(part.corners)) {
        for (let i = 0; i < 9; i++) {
          corners[triangle * 9 + i] = part.corners[source * 9 + i];
          records[triangle * TRIANGLE_FLOATS + i + Math.floor(i / 3)] = part.corners[source * 9 + i];
        }
        records[triangle * TRIANGLE_FLOATS + 3] = part.bodies[source];
        for (let i = 0; i < 12; i++) digits[triangle * 12 + i] = (triangle >> (6 * (i % 4))) & 63;
        const [from, edge] = [longestEdge(corners, triangle), this.firstEdgeVertex + triangle * 2];
        for (let end = 0; end < 2; end++) {
          const vertex = triangle * 3 + ((from + end) % 3);
          corners.copyWithin((edge + end) * 3, vertex * 3, vertex * 3 + 3);
          digits.copyWithin((edge + end) * 4, vertex * 4, vertex * 4 + 4);
        }
        triangle++;
      }
      return tree.add(first, triangle);
    });
    this.merged = merged;
    meshes.forEach((mesh, i) => this.clusters.set(mesh, clusters[i]));
    this.corners = staticBuffer(gl, corners);
    this.digits = staticBuffer(gl, digits);
    this.triangles = new Table(gl, TRIANGLE_FLOATS);
    this.triangles.upload(records);
    this.nodes = new Table(gl, NODE_FLOATS);
    this.nodes.upload(tree.nodes);
  }

  /** Of an instanced or moving body, in its own frame. */
  clusterOf(mesh: TriangleMesh): Cluster {
    return this.clusters.get(mesh) as Cluster;
  }

  /** To attributes 0 and 1. */
  bind(): void {
    const { gl } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.corners);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.digits);
    gl.vertexAttribPointer(1, 4, gl.UNSIGNED_BYTE, false, 0, 0);
  }

  /** Also as lines, since a thin triangle can pass between all texels and a line cannot. */
  draw(first: number, end: number): void {
    const { gl } = this;
    gl.drawArrays(gl.TRIANGLES, first * 3, (end - first) * 3);
    gl.drawArrays(gl.LINES, this.firstEdgeVertex + first * 2, (end - first) * 2);
  }
}

/** The corner at which it starts. */
function longestEdge(corners: Float32Array, triangle: number): number {
  let [longest, greatest] = [0, 0];
  for (let corner = 0; corner < 3; corner++) {
    const [from, to] = [triangle * 9 + corner * 3, triangle * 9 + ((corner + 1) % 3) * 3];
    let squared = 0;
    for (let axis = 0; axis < 3; axis++) squared += (corners[to + axis] - corners[from + axis]) ** 2;
    if (squared > greatest) [longest, greatest] = [corner, squared];
  }
  return longest;
}
