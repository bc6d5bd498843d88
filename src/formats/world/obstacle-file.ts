// Reads what is spawned into a running simulation.
import { createHash } from 'node:crypto';
import { extname, resolve } from 'node:path';
import { InputError } from '../../errors.js';
import type { TriangleMesh } from '../../geometry/mesh.js';
import { IDENTITY } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import type { Model, Part } from '../../sim/entities.js';
import { mergeMeshes } from '../../sim/shapes.js';
import { parseUrdf } from '../robot/urdf.js';
import type { Resource } from '../services.js';
import { MESH_EXTENSIONS, readMeshFile } from './mesh-file.js';
import { Resources } from './resources.js';
import { readSdfWorld } from './sdf-world.js';
import { Tag } from './xml.js';

export class ObstacleReader {
  private readonly resources: Resources;
  /** The ray caster never frees a mesh's tree, so a model that is spawned again and again must bring the same mesh. */
  private readonly meshes = new Map<string, TriangleMesh>();

  constructor(
    worldPath: string,
    private readonly log: Log,
  ) {
    this.resources = new Resources(worldPath);
  }

  /** An SDF model, a URDF or a mesh. Undefined if the URI leads nowhere. */
  async read({ uri, resource_string }: Resource): Promise<Model | undefined> {
    if (uri === '') return this.parse(Tag.parsePlain(resource_string, 'resource_string'));
    const path = await this.resources.findModel({ text: uri, file: resolve('uri') });
    if (!path) return undefined;
    if (!MESH_EXTENSIONS.includes(extname(path).toLowerCase())) return this.parse(await Tag.read(path));
    const mesh = mergeMeshes((await readMeshFile(path)).parts.map((part) => part.mesh));
    return { parts: [this.shared({ name: 'mesh', mesh, worldFromBody: IDENTITY, retro: 0 })] };
  }

  private async parse(root: Tag): Promise<Model> {
    const { log, resources } = this;
    const isUrdf = root.name === 'robot';
    const bodies = isUrdf
      ? (await parseUrdf(root, log, resources)).parts
      : (await readSdfWorld(root, log, resources)).world.bodies;
    if (bodies.length === 0) throw new InputError(`${root.file}: has no shape for a LiDAR to see`);
    const parts = bodies.map(({ worldFromBody: pose, ...body }) =>
      this.shared({ ...body, worldFromBody: typeof pose === 'function' ? pose(0) : pose }),
    );
    return { name: (isUrdf ? root : root.find('model'))?.attribute('name'), parts };
  }

  private shared(part: Part): Part {
    const digest = createHash('sha256').update(part.mesh.vertices).update(part.mesh.indices).digest('hex');
    const mesh = this.meshes.get(digest) ?? part.mesh;
    this.meshes.set(digest, mesh);
    return { ...part, mesh };
  }
}
