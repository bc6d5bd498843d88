import type { TriangleMesh } from '../../geometry/mesh.js';
import type { Vec3 } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import { boxMesh, capsuleMesh, cylinderMesh, mergeMeshes, scaleMesh, sphereMesh } from '../../sim/shapes.js';
import { readMeshFile } from '../world/mesh-file.js';
import type { Resources } from '../world/resources.js';
import type { Tag } from '../world/xml.js';

export const attributeNumbers = (tag: Tag | undefined, name: string, fallback: number[]): number[] =>
  tag?.attribute(name) ? tag.numbers(fallback.length, name) : fallback;

/** Turns the <geometry> of a collision or a visual into triangles. A mesh file is read once. */
export class UrdfShapes {
  private readonly files = new Map<string, TriangleMesh>();

  constructor(
    private readonly resources: Resources,
    private readonly log: Log,
  ) {}

  async read(owner: Tag): Promise<TriangleMesh | undefined> {
    const shape = owner.need('geometry').children.at(0);
    if (!shape) return undefined;
    const sizes = (name: string, count = 1): number[] => {
      const metres = shape.numbers(count, name);
      if (metres.some((size) => size < 0)) throw shape.error(`${name} must not be negative`);
      return metres;
    };
    switch (shape.name) {
      case 'box':
        return boxMesh(sizes('size', 3) as Vec3);
      case 'sphere':
        return sphereMesh(sizes('radius')[0]);
      case 'cylinder':
      case 'capsule':
        return (shape.name === 'capsule' ? capsuleMesh : cylinderMesh)(sizes('radius')[0], sizes('length')[0]);
      case 'mesh':
        return this.mesh(shape);
      default:
        return void this.log.warn(shape.describe('is not supported and was skipped'));
    }
  }

  private async mesh(shape: Tag): Promise<TriangleMesh | undefined> {
    const text = shape.attribute('filename') ?? '';
    const path = this.resources.findFile({ text, file: shape.file });
    if (!path) return void this.log.warn(shape.describe(`was skipped: ${text} is not on this machine`));
    const mesh = this.files.get(path) ?? mergeMeshes((await readMeshFile(path)).parts.map((part) => part.mesh));
    this.files.set(path, mesh);
    return scaleMesh(mesh, attributeNumbers(shape, 'scale', [1, 1, 1]) as Vec3);
  }
}
