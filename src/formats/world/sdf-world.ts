import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../errors.js';
import type { TriangleMesh } from '../../geometry/mesh.js';
import { between, compose, IDENTITY, norm, type Pose, subtract, type Vec3 } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import type { LidarSpec } from '../../sim/lidar-spec.js';
import { boundsOf } from '../../sim/scene.js';
import { scaleMesh } from '../../sim/shapes.js';
import type { Body } from '../../sim/world.js';
import { Resources } from './resources.js';
import { type Motion, parseScript, person } from './sdf-actor.js';
import { parsePose } from './sdf-frames.js';
import { GeometryReader, parseScale } from './sdf-geometry.js';
import { lidarBlockOf, parseLidar } from './sdf-lidar.js';
import { type Model, ModelReader, type Named, nameOf } from './sdf-model.js';
import type { WorldFile, WorldLidar } from './world-contents.js';
import { Tag } from './xml.js';

const MAX_TRIANGLES = 50_000_000;
const MAX_HOUSING_METRES = 1;

/** One use of a model. */
interface Instance {
  readonly model: Model;
  readonly prefix: string;
  /** Relative to `motion`, where there is one. */
  readonly worldFromModel: Pose;
  readonly motion?: Motion;
  /** Its entry in the world's saved <state>, whose poses are in the world frame and take precedence. */
  readonly state?: Tag;
}

interface PlacedLink {
  readonly instance: Instance;
  readonly link: Named;
  /** Takes the <pose> of a visual or sensor to the world. */
  readonly place: (child: Tag) => Pose;
}

const savedState = (state: Tag | undefined, kind: string, name: string): Tag | undefined =>
  state?.all(kind).find((entry) => entry.attribute('name') === name);

function* instancesIn(parent: Instance): Generator<Instance> {
  yield parent;
  const deleted = parent.state?.find('deletions')?.children.map((name) => name.text) ?? [];
  for (const child of parent.model.nested) {
    if (deleted.includes(child.name)) continue;
    const { model } = child;
    const prefix = `${parent.prefix}${child.name}::`;
    const declared = compose(parent.worldFromModel, parent.model.scope.poseOf(child));
    if (model.tag.name === 'actor') {
      const script = parseScript(model.tag) ?? (() => IDENTITY);
      yield* instancesIn({
        model,
        prefix,
        worldFromModel: IDENTITY,
        motion: (seconds) => compose(declared, script(seconds)),
      });
    } else {
      const state = savedState(parent.state, 'model', child.name);
      const saved = state?.find('pose');
      yield* instancesIn({
        model,
        prefix,
        worldFromModel: saved ? parsePose(saved) : declared,
        motion: parent.motion,
        state,
      });
    }
  }
}

function* linksIn(instances: readonly Instance[]): Generator<PlacedLink> {
  for (const instance of instances) {
    const { scope, links } = instance.model;
    for (const link of links) {
      const modelFromLink = scope.poseOf(link);
      const saved = savedState(instance.state, 'link', link.name)?.find('pose');
      const worldFromLink = saved ? parsePose(saved) : compose(instance.worldFromModel, modelFromLink);
      const place = (child: Tag): Pose => {
        const pose = child.find('pose');
        return compose(worldFromLink, between(modelFromLink, scope.resolve(pose, modelFromLink, pose ?? child)));
      };
      yield { instance, link, place };
    }
  }
}

function lidarsOn({ instance, link, place }: PlacedLink): WorldLidar[] {
  return link.tag.all('sensor').flatMap((sensor) => {
    const block = lidarBlockOf(sensor);
    if (!block) return [];
    const name = `${instance.prefix}${link.name}::${nameOf(sensor)}`;
    return [
      {
        name,
        spec: parseLidar(block, sensor),
        worldFromSensor: compose(instance.motion?.(0) ?? IDENTITY, place(sensor)),
      },
    ];
  });
}

/** Gazebo sees out of a sensor's housing because it draws one side of a face only. Here both sides reflect. */
function houses(mesh: TriangleMesh, worldFromMesh: Pose, { worldFromSensor }: WorldLidar): boolean {
  const bounds = boundsOf(mesh.vertices);
  const [min, max] = [bounds.slice(0, 3), bounds.slice(3)] as Vec3[];
  const { position } = between(worldFromMesh, worldFromSensor);
  return (
    norm(subtract(max, min)) < MAX_HOUSING_METRES && position.every((at, axis) => at >= min[axis] && at <= max[axis])
  );
}

async function readInstances(root: Tag, resources: Resources, log: Log): Promise<Instance[]> {
  if (root.name !== 'sdf' && root.name !== 'gazebo') throw root.error('is not <sdf>, so this is no SDF file');
  const [world = root, ...others] = root.all('world');
  for (const other of others) log.warn(other.describe('was skipped: only the first world of a file is read'));
  const model = await new ModelReader(resources, log).read(world);
  return [...instancesIn({ model, prefix: '', worldFromModel: IDENTITY, state: world.find('state') })];
}

/** The LiDAR of a world, a model, a <sensor> or a bare <lidar> block. No mesh is read. */
export async function readSdfLidar(path: string, sensorName?: string): Promise<LidarSpec> {
  const root = await Tag.read(path);
  const fragment = root.all('sensor')[0] ?? (root.name === 'sdf' ? root.all('lidar', 'ray')[0] : undefined) ?? root;
  if (fragment.name === 'lidar' || fragment.name === 'ray') return parseLidar(fragment);
  if (fragment.name === 'sensor') return parseLidar(lidarBlockOf(fragment) ?? fragment.need('lidar'), fragment);

  const skipped: string[] = [];
  const note = (message: string): void => void skipped.push(message);
  const instances = await readInstances(root, new Resources(path), { info: note, warn: note, error: note });
  const lidars = [...linksIn(instances)].flatMap(lidarsOn);
  if (lidars.length === 0)
    throw new InputError([`${path}: has no <sensor> with a <lidar> or <ray>`, ...skipped.slice(0, 1)].join('; '));
  const chosen = lidars.filter(({ name }) => !sensorName || `::${name}::`.includes(`::${sensorName}::`));
  if (chosen.length > 0 && chosen.every(({ spec }) => isDeepStrictEqual(spec, chosen[0].spec))) return chosen[0].spec;
  throw new InputError(`${path}: choose one LiDAR as ${path}#NAME, from ${lidars.map(({ name }) => name).join(', ')}`);
}

/** What `gpu_lidar` would see of a world or model: its visuals, not its collisions. */
export async function readSdfWorld(root: Tag, log: Log, resources = new Resources(root.file)): Promise<WorldFile> {
  const instances = await readInstances(root, resources, log);
  const geometry = new GeometryReader(resources, log);
  const bodies: Body[] = instances.flatMap(({ model, prefix, motion }) =>
    motion && model.tag.find('skin') ? [person(`${prefix}skin`, motion)] : [],
  );
  const lidars: WorldLidar[] = [];
  let triangles = 0;
  for (const placed of linksIn(instances)) {
    const { prefix, motion, state } = placed.instance;
    const ownLidars = lidarsOn(placed);
    lidars.push(...ownLidars);
    const savedScale = parseScale(state?.find('scale'));
    for (const visual of placed.link.tag.all('visual')) {
      const shape = await geometry.read(visual);
      if (!shape) continue;
      triangles += shape.indices.length / 3;
      if (triangles > MAX_TRIANGLES) throw visual.error(`takes the world past the limit of ${MAX_TRIANGLES} triangles`);
      const mesh = savedScale.every((factor) => factor === 1) ? shape : scaleMesh(shape, savedScale);
      const pose = placed.place(visual);
      if (ownLidars.some((lidar) => houses(mesh, pose, lidar))) continue;
      bodies.push({
        name: `${prefix}${placed.link.name}::${nameOf(visual)}`,
        mesh,
        worldFromBody: motion ? (seconds) => compose(motion(seconds), pose) : pose,
        retro: retroOf(visual, placed.link.tag),
        visibilityFlags: visual.bitsAt('visibility_flags'),
      });
    }
  }
  geometry.checkNoneMissing();
  return { world: { bodies }, lidars };
}

/** gz-sim reads `laser_retro` from the visual; worlds made for Classic's `ray` sensor have it on the collision. */
function retroOf(visual: Tag, link: Tag): number {
  const collisions = link.all('collision');
  const twin = collisions.length === 1 ? collisions[0] : collisions[link.all('visual').indexOf(visual)];
  return visual.numberAt('laser_retro', twin?.numberAt('laser_retro', 0) ?? 0);
}
