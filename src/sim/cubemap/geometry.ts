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

    // One spare triangle, since GL has no empty buffers.
    const corners = new Float32Array((total + 1) * 9);
    const digits = new Uint8Array((total + 1) * 12);
    const records = new Float32Array(total * TRIANGLE_FLOATS);
    const kernel = new RayKernel();
    const tree = new BoxTree(corners);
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
}
