import { transformPoints } from '../geometry/cloud.js';
import type { TriangleMesh } from '../geometry/mesh.js';
import { IDENTITY, invert, type Pose, subtract, toRotationMatrix, type Vec3 } from '../geometry/pose.js';
import { type Instance, KEY_FLOATS, type RayBatch, RayKernel } from '../kernels/rays.js';
import { boundsOf, cornersOf, isJump, Scene, trianglesOf } from './scene.js';
import { type Hits, type SweepRays, type Tracer, writeRays } from './tracer.js';
import type { Body, World } from './world.js';

// A mover goes straight between this many steps of a sweep.
const MOVER_KEYS = 4;

interface MeshTree {
  readonly tree: number;
  readonly boxCorners: Float32Array;
}

/** Exact ranges on the CPU. Still bodies are indexed once; only the movers' boxes are indexed anew as time passes. */
export class RayCaster implements Tracer {
  private readonly kernel = new RayKernel();
  private readonly scene: Scene;
  private readonly meshTrees = new Map<TriangleMesh, MeshTree>();
  private readonly triangleTree: number;
  private readonly instanceTree: number;
  private readonly moverKeys: Float32Array[] = [];
  private moverSpace = this.kernel.treeSpace(0);
  private movers = { startSeconds: NaN, spanSeconds: NaN, tree: 0 };
  private readonly single = this.kernel.batch(1);
  private batch = this.single;

  constructor(private readonly world: World) {
    const { merged, instanced } = (this.scene = new Scene(world));
    const { corners, bodies } = trianglesOf(merged);
    this.triangleTree = this.kernel.triangleTree(corners, bodies);
    this.instanceTree = this.kernel.instanceTree(
      instanced.flatMap(({ mesh, body, sceneFromBody }) =>
        this.place(mesh, body, [sceneFromBody, sceneFromBody], this.kernel.arena.array(Float32Array, KEY_FLOATS)),
      ),
    );
  }

  /** The distance along a unit direction to the first surface, glass included, or infinity if none is within reach. */
  range(origin: Vec3, direction: Vec3, reachMetres = Infinity, seconds = 0): number {
    this.single.rays.set([...subtract(origin, this.scene.origin), 0, ...direction, reachMetres]);
    return this.cast(this.single, seconds, 0).ranges[0];
  }

  /** `visitors` are there for this sweep only, and are numbered after the world's bodies. */
  trace(sweep: SweepRays, visitors: readonly Body[] = []): Hits {
    const count = sweep.directions.length / 3;
    if (this.batch.count !== count) this.batch = this.kernel.batch(count);
    writeRays(sweep, this.scene.origin, this.batch.rays);
    return this.cast(this.batch, sweep.startSeconds, sweep.offsetSeconds[sweep.offsetSeconds.length - 1], visitors);
  }

  private cast(batch: RayBatch, startSeconds: number, spanSeconds: number, visitors: readonly Body[] = []): Hits {
    if (visitors.length > 0 || startSeconds !== this.movers.startSeconds || spanSeconds !== this.movers.spanSeconds) {
      const tree = this.moverTree(startSeconds, spanSeconds, visitors);
      // A tree that holds visitors serves no other call.
      this.movers = { startSeconds: visitors.length > 0 ? NaN : startSeconds, spanSeconds, tree };
    }
    this.kernel.cast(this.triangleTree, this.instanceTree, this.movers.tree, batch);
    return batch;
  }

  private moverTree(startSeconds: number, spanSeconds: number, visitors: readonly Body[]): number {
    const { bodies } = this.world;
    const movers = [
      ...this.scene.movers.map(({ body }) => [bodies[body], body] as const),
      ...visitors.map((visitor, i) => [visitor, bodies.length + i] as const),
    ];
    // The arena frees nothing, so the room doubles.
    if (movers.length > this.moverKeys.length) {
      while (this.moverKeys.length < 2 * movers.length)
        this.moverKeys.push(this.kernel.arena.array(Float32Array, MOVER_KEYS * KEY_FLOATS));
      this.moverSpace = this.kernel.treeSpace(this.moverKeys.length);
    }
    const steps = spanSeconds > 0 ? MOVER_KEYS : 1;
    const times = Array.from({ length: steps + 1 }, (_, step) => startSeconds + (spanSeconds * step) / steps);
    const instances = movers.flatMap(([body, number], i) => {
      const path = times.map((seconds) => this.scene.poseOf(body, seconds));
      return this.place(body.mesh, number, path, this.moverKeys[i]);
    });
    return this.kernel.instanceTree(instances, this.moverSpace);
  }

  /** The instance that follows a path, with a key for each step of it; none for a mesh without triangles. */
  private place(mesh: TriangleMesh, body: number, path: Pose[], keys: Float32Array): Instance[] {
    const { tree, boxCorners } = this.meshTree(mesh);
    if (tree === 0) return [];
    const swept = new Float32Array(boxCorners.length * path.length);
    path.forEach((pose, i) => swept.set(transformPoints(pose, boxCorners), i * boxCorners.length));
    const columns = path.map(inverseColumns);
    for (let step = 0; step + 1 < path.length; step++) {
      const jumps = isJump(path[step], path[step + 1]);
      for (let i = 0, at = step * KEY_FLOATS; i < 16; i++, at++) {
        keys[at] = columns[step][i];
        keys[at + 16] = jumps ? 0 : columns[step + 1][i] - columns[step][i];
      }
    }
    return [{ tree, body, keys: keys.subarray(0, (path.length - 1) * KEY_FLOATS), bounds: boundsOf(swept) }];
  }

  private meshTree(mesh: TriangleMesh): MeshTree {
    let known = this.meshTrees.get(mesh);
    if (!known) {
      const { corners, bodies } = trianglesOf([{ mesh, sceneFromBody: IDENTITY, body: 0 }]);
      known = { tree: this.kernel.triangleTree(corners, bodies), boxCorners: cornersOf(boundsOf(corners)) };
      this.meshTrees.set(mesh, known);
    }
    return known;
  }
}

function inverseColumns(sceneFromBody: Pose): number[] {
  const r = toRotationMatrix(sceneFromBody.orientation);
  const [x, y, z] = invert(sceneFromBody).position;
  return [r[0], r[1], r[2], 0, r[3], r[4], r[5], 0, r[6], r[7], r[8], 0, x, y, z, 0];
}
