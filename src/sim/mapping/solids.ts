import { norm, unit, type Vec3 } from '../../geometry/pose.js';
import { clamp } from '../../geometry/scalars.js';
import { areaNormal, type Bounds, type PlacedBody, trianglesOf } from './placed-body.js';

/** Past this many triangles times vertices, testing a body for convexity costs more than its buried points do. */
const MAX_CONVEXITY_WORK = 200_000;
const ON_FACE_METRES = 1e-4;
/** A level sheet, such as the ground plane, hides what lies just beneath it. */
const SHEET_DEPTH_METRES = 0.01;
/** A box with another body inside it, give or take this much, is a room. */
const CONTENTS_SLACK_METRES = 0.05;
const MIN_ROOM_METRES = 1.5;
const MAX_BUCKETS_A_SIDE = 512;
const MIN_BUCKET_METRES = 1;

interface Solid extends Bounds {
  readonly body: PlacedBody;
  /** Outward unit normal and offset, four numbers a face. */
  readonly planes: Float64Array;
}

function convexSolid(body: PlacedBody): Solid | undefined {
  const { vertices, indices, min, max } = body;
  if ((vertices.length / 3) * (indices.length / 3) > MAX_CONVEXITY_WORK) return undefined;
  const planes: number[][] = [];
  const unclosed: Vec3 = [0, 0, 0];
  let area = 0;
  for (const triangle of trianglesOf(body)) {
    const normal = areaNormal(triangle);
    if (norm(normal) === 0) continue;
    area += norm(normal);
    normal.forEach((value, axis) => (unclosed[axis] += value));
    const [x, y, z] = unit(normal);
    const offset = x * triangle[0][0] + y * triangle[0][1] + z * triangle[0][2];
    for (let i = 0; i < vertices.length; i += 3) {
      if (x * vertices[i] + y * vertices[i + 1] + z * vertices[i + 2] > offset + ON_FACE_METRES) return undefined;
    }
    const plane = [x, y, z, offset];
    if (!planes.at(-1)?.every((value, i) => Math.abs(value - plane[i]) < 1e-9)) planes.push(plane);
  }
  const isSheet = max[2] - min[2] < ON_FACE_METRES && unclosed[2] > 0;
  if (!isSheet && !(norm(unclosed) < 1e-6 * area)) return undefined;
  const bottom = isSheet ? min[2] - SHEET_DEPTH_METRES : min[2];
  return { body, planes: Float64Array.from(planes.flat()), min: [min[0], min[1], bottom], max };
}

function holds({ min, max, planes }: Solid, x: number, y: number, z: number, slack: number): boolean {
  if (z < min[2] - slack || z > max[2] + slack) return false;
  if (x < min[0] - slack || x > max[0] + slack || y < min[1] - slack || y > max[1] + slack) return false;
  for (let i = 0; i < planes.length; i += 4) {
    if (planes[i] * x + planes[i + 1] * y + planes[i + 2] * z > planes[i + 3] + slack) return false;
  }
  return true;
}

/** The closed, convex bodies of a world, bucketed by where they stand in `region`. */
export class Solids {
  private readonly bucketMetres: number;
  private readonly side: number;
  private buckets: Solid[][];

  constructor(
    bodies: readonly PlacedBody[],
    private readonly region: Bounds,
  ) {
    const span = Math.max(region.max[0] - region.min[0], region.max[1] - region.min[1]);
    this.bucketMetres = Math.max(MIN_BUCKET_METRES, span / MAX_BUCKETS_A_SIDE);
    this.side = Math.floor(span / this.bucketMetres) + 1;
    this.buckets = Array.from({ length: this.side ** 2 }, () => []);
    for (const solid of bodies.flatMap((body) => convexSolid(body) ?? [])) {
      for (let y = this.place(solid.min[1], 1); y <= this.place(solid.max[1], 1); y++) {
        for (let x = this.place(solid.min[0], 0); x <= this.place(solid.max[0], 0); x++) {
          this.buckets[y * this.side + x].push(solid);
        }
      }
    }
    const rooms = new Set(bodies.flatMap((body) => this.roomsAround(body)));
    if (rooms.size > 0) this.buckets = this.buckets.map((bucket) => bucket.filter((solid) => !rooms.has(solid)));
  }

  /** Whether a body other than `own` has the point inside it. */
  bury(x: number, y: number, z: number, own: PlacedBody): boolean {
    for (const solid of this.near(x, y)) if (solid.body !== own && holds(solid, x, y, z, 0)) return true;
    return false;
  }

  private roomsAround(body: PlacedBody): Solid[] {
    const { vertices, min, max } = body;
    return this.near((min[0] + max[0]) / 2, (min[1] + max[1]) / 2).filter((solid) => {
      if (solid.body === body || solid.max.some((end, axis) => end - solid.min[axis] < MIN_ROOM_METRES)) return false;
      for (let i = 0; i < vertices.length; i += 3) {
        if (!holds(solid, vertices[i], vertices[i + 1], vertices[i + 2], CONTENTS_SLACK_METRES)) return false;
      }
      return true;
    });
  }

  private near(x: number, y: number): Solid[] {
    return this.buckets[this.place(y, 1) * this.side + this.place(x, 0)];
  }

  private place(metres: number, axis: number): number {
    return clamp(Math.floor((metres - this.region.min[axis]) / this.bucketMetres), 0, this.side - 1);
  }
}
