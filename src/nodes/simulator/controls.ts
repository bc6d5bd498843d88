// What the simulator's services and control topics act on.
import { InputError } from '../../errors.js';
import { fromPoseMessage } from '../../formats/conversions.js';
import { quote } from '../../formats/files.js';
import type { PoseStamped } from '../../formats/messages.js';
import type { Resource } from '../../formats/services.js';
import { compose, IDENTITY, norm, type Pose } from '../../geometry/pose.js';
import { type Entities, type Model, Obstacle } from '../../sim/entities.js';
import type { SimulatedRobot } from '../../sim/simulated-robot.js';
import type { StepClock } from './step-clock.js';

/** Each robot looks at every one at each step. */
const MAX_ENTITIES = 1000;
/** Past any map projection. */
const MAX_METRES = 1e8;

export interface Controls {
  readonly clock: StepClock;
  readonly entities: Entities;
  readonly robots: ReadonlyMap<string, SimulatedRobot>;
  readonly worldFrame: string;
  /** Undefined if the URI leads nowhere. */
  readonly readModel: (resource: Resource) => Promise<Model | undefined>;
  readonly reset: (scope: ResetScope) => void;
}

export interface ResetScope {
  /** Robots and obstacles go back to where they began. */
  readonly state: boolean;
  readonly spawned: boolean;
  readonly time: boolean;
}

export const resetAll = ({ reset, clock }: Controls): void => reset({ state: true, spawned: true, time: clock.isOwn });

export function entityNamed({ entities, robots }: Controls, name: string): SimulatedRobot | Obstacle | undefined {
  const entity = entities.get(name);
  return entity instanceof Obstacle ? entity : robots.get(name);
}

/** The world's own frame, or an entity's. */
export function worldFromFrame(controls: Controls, frame: string): Pose {
  if (['', 'world', controls.worldFrame].includes(frame)) return IDENTITY;
  const entity = entityNamed(controls, frame);
  if (entity) return entity.poseAt(controls.clock.seconds);
  throw new InputError(`the frame must be ${controls.worldFrame} or an entity's name, not ${quote(frame)}`);
}

export function poseInWorld(controls: Controls, { header, pose }: PoseStamped): Pose {
  const inWorld = compose(worldFromFrame(controls, header.frame_id), fromPoseMessage(pose));
  const { x, y, z, w } = pose.orientation;
  if (norm(inWorld.position) <= MAX_METRES && Number.isFinite(x + y + z + w)) return inWorld;
  throw new InputError(`the pose must be finite, and within ${MAX_METRES / 1000} km of the origin`);
}

/** It replaces an obstacle of the same name. */
export function spawn({ entities, robots }: Controls, name: string, obstacle: Obstacle): void {
  if (robots.has(name)) throw new InputError(`${quote(name)} is a robot's name`);
  if (entities.size >= MAX_ENTITIES && !entities.has(name))
    throw new InputError(`there are already ${MAX_ENTITIES} entities, which is the limit`);
  entities.set(name, obstacle);
}
