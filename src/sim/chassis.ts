// A robot's body: how it drives, what it takes up, and what other robots see of it.
import { transformPoints } from '../geometry/cloud.js';
import { IDENTITY } from '../geometry/pose.js';
import type { Drive } from './drive.js';
import type { Part } from './entities.js';
import { type Footprint, footprintAround, isRound } from './footprint.js';
import { boundsOf } from './scene.js';
import { cylinderMesh } from './shapes.js';

export interface Chassis {
  readonly drive: Drive;
  readonly footprint: Footprint;
  /** In the base's frame. */
  readonly parts: readonly Part[];
  /** Of the base's frame and of the robot's top, above the floor. */
  readonly baseHeightMetres: number;
  readonly topMetres: number;
}

/** What parts cover of the floor, and the z of their lowest and highest points. */
export function extentOf(parts: readonly Part[]): { footprint: Footprint; lowMetres: number; highMetres: number } {
  const clouds = parts.map(({ mesh, worldFromBody }) => transformPoints(worldFromBody, mesh.vertices));
  const bounds = boundsOf(clouds.flatMap(boundsOf));
  const points = clouds.flatMap((cloud) =>
    Array.from({ length: cloud.length / 3 }, (_, i) => ({ x: cloud[3 * i], y: cloud[3 * i + 1] })),
  );
  return { footprint: footprintAround(points), lowMetres: bounds[2], highMetres: bounds[5] };
}

/** The footprint as a solid between two heights. */
export function prismOf(footprint: Footprint, lowMetres: number, highMetres: number): Part {
  const { corners, radiusMetres } = footprint;
  const length = highMetres - lowMetres;
  const mesh = isRound(footprint) ? cylinderMesh(radiusMetres, length) : cylinderMesh(1, length, corners.length);
  if (!isRound(footprint)) {
    // A cylinder's vertices are its two poles, then its two rings.
    for (let vertex = 0; vertex < mesh.vertices.length / 3; vertex++) {
      const { x, y } = corners[Math.max(0, vertex - 2) % corners.length];
      mesh.vertices.set([x, y], 3 * vertex);
    }
  }
  return { name: 'chassis', mesh, retro: 0, worldFromBody: { ...IDENTITY, position: [0, 0, lowMetres + length / 2] } };
}
