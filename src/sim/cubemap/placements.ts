import {
  IDENTITY,
  metresBetween,
  norm,
  type Pose,
  radiansBetween,
  scale,
  subtract,
  toRotationMatrix,
  type Vec3,
} from '../../geometry/pose.js';
import { isJump, type Scene } from '../scene.js';
import type { Cluster } from './box-tree.js';
import type { Geometry } from './geometry.js';

export const PLACEMENT_FLOATS = 20;

/** Triangles to draw, and where they are at one time. */
export interface Placement {
  readonly cluster: Cluster;
  readonly sceneFromMesh: Pose;
  readonly velocity: Vec3;
  /** Added to each triangle's own body, which only merged triangles have. */
  readonly body: number;
}

export function stillPlacements(scene: Scene, geometry: Geometry): Placement[] {
  const velocity: Vec3 = [0, 0, 0];
  return [
    { cluster: geometry.merged, sceneFromMesh: IDENTITY, velocity, body: 0 },
    ...scene.instanced.map(({ mesh, sceneFromBody, body }) => ({
      cluster: geometry.clusterOf(mesh),
      sceneFromMesh: sceneFromBody,
      velocity,
      body,
    })),
  ];
}

/** With their velocity over the next `spanSeconds`. */
export function moverPlacements(scene: Scene, geometry: Geometry, seconds: number, spanSeconds: number): Placement[] {
  return scene.movers.map(({ mesh, body }) => {
    const [now, later] = [scene.sceneFromBody(body, seconds), scene.sceneFromBody(body, seconds + spanSeconds)];
    const perSecond = spanSeconds > 0 && !isJump(now, later) ? 1 / spanSeconds : 0;
    const velocity = scale(subtract(later.position, now.position), perSecond);
    return { cluster: geometry.clusterOf(mesh), sceneFromMesh: now, velocity, body };
  });
}

/** About the furthest that any point of a moving body goes between two times. */
export function moverTravelMetres(scene: Scene, geometry: Geometry, fromSeconds: number, toSeconds: number): number {
  return scene.movers.reduce((furthest, { mesh, body }) => {
    const [from, to] = [scene.sceneFromBody(body, fromSeconds), scene.sceneFromBody(body, toSeconds)];
    const { bounds } = geometry.clusterOf(mesh);
    const radius = norm([0, 1, 2].map((axis) => Math.max(-bounds[axis], bounds[axis + 3], 0)) as Vec3);
    return Math.max(furthest, metresBetween(from, to) + radius * radiansBetween(from, to));
  }, 0);
}

/** As the lookup shader reads it: the mesh's axes, each ending in one of its position's coordinates, then velocity, body and nodes. */
export function placementRecord({ cluster, sceneFromMesh, velocity, body }: Placement): number[] {
  const { orientation, position } = sceneFromMesh;
  const r = toRotationMatrix(orientation);
  const axes = position.flatMap((coordinate, i) => [r[i], r[3 + i], r[6 + i], coordinate]);
  return [...axes, ...velocity, body, cluster.firstNode, cluster.endNode, 0, 0];
}
