// The services of simulation_interfaces that spawn, find, move and delete.
import { InputError, messageOf } from '../../errors.js';
import { fromVector3, toPoseMessage, toVector3 } from '../../formats/conversions.js';
import { quote } from '../../formats/files.js';
import { toTime } from '../../formats/messages.js';
import type { EntityState, Services } from '../../formats/services.js';
import { norm, rotate } from '../../geometry/pose.js';
import { type Drift, Obstacle, STILL } from '../../sim/entities.js';
import type { SimulatedRobot } from '../../sim/simulated-robot.js';
import type { Bus, Handle } from '../bus.js';
import { type Controls, entityNamed, poseInWorld, spawn, worldFromFrame } from './controls.js';
import { Refusal, refusingWith, RESULT, withResult } from './standard-result.js';

type Request<Name extends string> = Services[`simulation_interfaces/srv/${Name}` & keyof Services]['request'];

const SPAWN_RESULT = {
  nameNotUnique: 101,
  nameInvalid: 102,
  noResource: 104,
  parseError: 106,
  missingAssets: 107,
  invalidPose: 109,
};
const SET_INVALID_POSE = 101;
/** In m/s or rad/s. */
const MAX_RATE = 100;

function existing(controls: Controls, name: string): SimulatedRobot | Obstacle {
  const entity = entityNamed(controls, name);
  if (entity) return entity;
  throw new Refusal(
    RESULT.notFound,
    `${quote(name)} is no robot and was not spawned; the world's own models are fixed`,
  );
}

async function spawnEntity(controls: Controls, request: Request<'SpawnEntity'>): Promise<{ entity_name: string }> {
  const { uri = '', resource_string = '' } = request.entity_resource ?? request;
  if (!uri && !resource_string) throw new Refusal(SPAWN_RESULT.noResource, 'give a uri or a resource_string');
  const model = await refusingWith(SPAWN_RESULT.parseError, () => controls.readModel({ uri, resource_string }));
  if (!model) throw new Refusal(SPAWN_RESULT.missingAssets, `${uri} is not on this machine (see GZ_SIM_RESOURCE_PATH)`);
  const pose = await refusingWith(SPAWN_RESULT.invalidPose, () => poseInWorld(controls, request.initial_pose));

  const asked = request.name || model.name;
  if (!asked && !request.allow_renaming) throw new Refusal(SPAWN_RESULT.nameInvalid, 'give a name');
  const stem = asked ?? 'obstacle';
  let name = stem;
  for (let count = 1; controls.entities.has(name); count++) name = `${stem}_${count}`;
  if (name !== stem && !request.allow_renaming)
    throw new Refusal(SPAWN_RESULT.nameNotUnique, `${quote(stem)} is taken`);
  spawn(controls, name, new Obstacle(model.parts, pose));
  return { entity_name: name };
}

function driftOf(controls: Controls, { header, twist }: EntityState): Drift {
  const { orientation } = worldFromFrame(controls, header.frame_id);
  const [velocity, turn] = [twist.linear, twist.angular].map((rate) => rotate(orientation, fromVector3(rate)));
  if (!(norm(velocity) <= MAX_RATE && norm(turn) <= MAX_RATE))
    throw new InputError(`a twist must be within ${MAX_RATE} m/s and rad/s`);
  if (Math.hypot(velocity[2], turn[0], turn[1]) > 1e-9)
    throw new Refusal(RESULT.unsupported, 'a twist must be level: linear x and y, and angular z');
  return norm(velocity) + norm(turn) === 0 ? STILL : { velocity, yawRate: turn[2] };
}

async function setEntityState(controls: Controls, request: Request<'SetEntityState'>): Promise<void> {
  const { state, set_pose = true, set_twist = true } = request;
  const entity = existing(controls, request.entity);
  const pose = set_pose ? await refusingWith(SET_INVALID_POSE, () => poseInWorld(controls, state)) : undefined;
  const drift = set_twist ? driftOf(controls, state) : undefined;
  const { seconds } = controls.clock;
  if (entity instanceof Obstacle) return entity.place(pose ?? entity.poseAt(seconds), drift ?? entity.drift, seconds);
  if (drift && drift !== STILL) throw new Refusal(RESULT.unsupported, "a robot's velocity is set by its cmd_vel");
  if (pose && !entity.teleport(pose, seconds)) throw new Refusal(SET_INVALID_POSE, 'the robot has no room there');
}

function stateOf(controls: Controls, name: string): EntityState {
  const { clock, worldFrame } = controls;
  const entity = existing(controls, name);
  const { velocity, yawRate } = entity instanceof Obstacle ? entity.drift : entity.driftAt(clock.seconds);
  return {
    header: { stamp: toTime(clock.stampOf()), frame_id: worldFrame },
    pose: toPoseMessage(entity.poseAt(clock.seconds)),
    twist: { linear: toVector3(velocity), angular: toVector3([0, 0, yawRate]) },
  };
}

function namesMatching({ entities }: Controls, { filters }: Request<'GetEntities'>): string[] {
  if (filters.categories.length > 0 || filters.tags.tags.length > 0 || filters.bounds.type !== 0)
    throw new Refusal(RESULT.unsupported, 'entities can be filtered by name only');
  try {
    const pattern = new RegExp(filters.filter);
    return [...entities.keys()].filter((name) => pattern.test(name));
  } catch (error) {
    throw new InputError(messageOf(error));
  }
}

function deleteEntity(controls: Controls, name: string): void {
  if (!(existing(controls, name) instanceof Obstacle)) throw new InputError('a robot cannot be deleted');
  controls.entities.delete(name);
}

export const offerEntityServices = (bus: Bus, controls: Controls): Handle[] => [
  bus.service(
    'spawn_entity',
    'simulation_interfaces/srv/SpawnEntity',
    withResult((request) => spawnEntity(controls, request)),
  ),
  bus.service(
    'delete_entity',
    'simulation_interfaces/srv/DeleteEntity',
    withResult(({ entity }) => deleteEntity(controls, entity)),
  ),
  bus.service(
    'get_entities',
    'simulation_interfaces/srv/GetEntities',
    withResult((request) => ({ entities: namesMatching(controls, request) })),
  ),
  bus.service(
    'get_entity_state',
    'simulation_interfaces/srv/GetEntityState',
    withResult(({ entity }) => ({ state: stateOf(controls, entity) })),
  ),
  bus.service(
    'set_entity_state',
    'simulation_interfaces/srv/SetEntityState',
    withResult((request) => setEntityState(controls, request)),
  ),
];
