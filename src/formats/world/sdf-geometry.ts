import { quat } from 'gl-matrix';
import { InputError } from '../../errors.js';
import { transformPoints } from '../../geometry/cloud.js';
import type { TriangleMesh } from '../../geometry/mesh.js';
import { norm, type Quat, unit, type Vec3 } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import { boundsOf } from '../../sim/scene.js';
import {
  boxMesh,
  capsuleMesh,
  coneMesh,
  cylinderMesh,
  ellipsoidMesh,
  mergeMeshes,
  planeMesh,
  scaleMesh,
  sphereMesh,
} from '../../sim/shapes.js';
import { readMeshFile } from './mesh-file.js';
import type { MeshFile } from './mesh-parts.js';
import type { Resources } from './resources.js';
import { isTrue, oneLine, type Tag } from './xml.js';

const MAX_SIZE_METRES = 1e7;
const MAX_LISTED = 20;

/** A missing size is SDF's default. */
function sizesAt(shape: Tag, name: string, fallback: number[]): number[] {
  const tag = shape.find(name);
  if (!tag?.text) return fallback;
  const sizes = tag.numbers(fallback.length);
  if (sizes.every((size) => size >= 0 && size <= MAX_SIZE_METRES)) return sizes;
  throw tag.error(`must be from 0 to ${MAX_SIZE_METRES} m, not "${tag.text}"`);
}

function plane(shape: Tag): TriangleMesh {
  const [x, y] = sizesAt(shape, 'size', [1, 1]);
  const normal = (shape.find('normal')?.numbers(3) ?? [0, 0, 1]) as Vec3;
  if (norm(normal) === 0) throw shape.need('normal').error('has no length');
  const orientation = quat.rotationTo([0, 0, 0, 1], [0, 0, 1], unit(normal)) as Quat;
  const { vertices, indices } = planeMesh(x, y);
  return { vertices: transformPoints({ position: [0, 0, 0], orientation }, vertices), indices };
}

function primitive(shape: Tag): TriangleMesh | undefined {
  const size = (name: string, fallback: number): number => sizesAt(shape, name, [fallback])[0];
  switch (shape.name) {
    case 'box':
      return boxMesh(sizesAt(shape, 'size', [1, 1, 1]) as Vec3);
    case 'cylinder':
      return cylinderMesh(size('radius', 1), size('length', 1));
    case 'cone':
      return coneMesh(size('radius', 0.5), size('length', 1));
    case 'capsule':
      return capsuleMesh(size('radius', 0.5), size('length', 1));
    case 'sphere':
      return sphereMesh(size('radius', 1));
    case 'ellipsoid':
      return ellipsoidMesh(sizesAt(shape, 'radii', [1, 1, 1]) as Vec3);
    case 'plane':
      return plane(shape);
    default:
      return undefined;
  }
}

/** Turns <geometry> into triangles. A file is read once, and a model that is included often has one mesh. */
export class GeometryReader {
  private readonly files = new Map<string, MeshFile>();
  private readonly shapes = new Map<Tag, TriangleMesh | undefined>();
  private readonly missing = new Map<string, Tag>();

  constructor(
    private readonly resources: Resources,
    private readonly log: Log,
  ) {}

  async read(visual: Tag): Promise<TriangleMesh | undefined> {
    const shape = visual.find('geometry')?.children[0];
    if (!shape || shape.name === 'empty') return undefined;
    if (!this.shapes.has(shape)) this.shapes.set(shape, await this.build(shape, visual.need('geometry')));
    return this.shapes.get(shape);
  }

  /** Names every file that was not found, so that they can be fetched in one go. */
  checkNoneMissing(): void {
    const [first, ...others] = this.missing.values();
    if (!first) return;
    const listed = others.slice(0, MAX_LISTED).map(({ text }) => oneLine(text));
    const more = others.length > 0 ? `; ${others.length} more: ${listed.join(', ')}` : '';
    throw new InputError(first.describe(`names a file that is not on this machine: ${first.text}`) + more);
  }

  private async build(shape: Tag, geometry: Tag): Promise<TriangleMesh | undefined> {
    if (shape.name === 'polyline')
      return (await import('./sdf-polyline.js')).extrudePolylines(geometry.all('polyline'));
    if (shape.name === 'heightmap') return this.heightmap(shape);
    if (shape.name === 'mesh') return this.mesh(shape);
    const mesh = primitive(shape);
    if (!mesh) this.log.warn(shape.describe('is not supported and was skipped'));
    return mesh;
  }

  private async heightmap(shape: Tag): Promise<TriangleMesh | undefined> {
    const { isElevationModel, readHeightmap } = await import('./sdf-heightmap.js');
    const uri = shape.find('uri');
    if (!uri || isElevationModel(uri.text)) {
      this.log.warn(shape.describe('is not supported without an image, and was skipped; convert a DEM to a PNG'));
      return undefined;
    }
    const size = sizesAt(shape, 'size', [1, 1, 1]) as Vec3;
    const centre = (shape.find('pos')?.text ? shape.need('pos').numbers(3) : [0, 0, 0]) as Vec3;
    return this.open(uri, 'heightmap', (path) => readHeightmap(path, size, centre));
  }

  /** As in Gazebo, a mesh keeps its own axes, whichever of them its file says is up. */
  private async mesh(shape: Tag): Promise<TriangleMesh | undefined> {
    const parts = await this.open(shape.need('uri'), 'mesh', async (path) => {
      const file = this.files.get(path) ?? (await readMeshFile(path));
      this.files.set(path, file);
      return file.parts;
    });
    if (!parts) return undefined;
    const submesh = shape.find('submesh');
    const name = submesh?.find('name')?.text;
    const chosen = parts.filter((part) => !name || name === '__default__' || part.names.includes(name));
    if (submesh && chosen.length === 0) {
      throw submesh.error(
        `"${name}" is not in the mesh, which has ${[...new Set(parts.flatMap((part) => part.names))].join(', ')}`,
      );
    }
    const mesh = mergeMeshes(chosen.map((part) => part.mesh));
    if (isTrue(submesh?.find('center')?.text)) {
      const bounds = boundsOf(mesh.vertices);
      mesh.vertices.set(mesh.vertices.map((value, i) => value - (bounds[i % 3] + bounds[3 + (i % 3)]) / 2));
    }
    return scaleMesh(mesh, parseScale(shape.find('scale')));
  }

  private async open<Content>(
    uri: Tag,
    kind: string,
    read: (path: string) => Promise<Content>,
  ): Promise<Content | undefined> {
    const path = this.resources.findFile(uri);
    if (!path) return void this.missing.set(uri.text, uri);
    try {
      return await read(path);
    } catch (error) {
      throw error instanceof InputError ? uri.error(`names a bad ${kind}: ${error.message}`) : error;
    }
  }
}

export function parseScale(tag: Tag | undefined): Vec3 {
  if (!tag?.text) return [1, 1, 1];
  const factors = tag.numbers(3) as Vec3;
  if (norm(factors) > MAX_SIZE_METRES) throw tag.error(`is too large: "${tag.text}"`);
  return factors;
}
