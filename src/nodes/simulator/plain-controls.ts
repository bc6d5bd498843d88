// Controls that need only the packages that every ROS 2 has.
import { InputError } from '../../errors.js';
import { fromVector3 } from '../../formats/conversions.js';
import type { Marker } from '../../formats/messages.js';
import { IDENTITY, type Vec3 } from '../../geometry/pose.js';
import { Obstacle, type Part, STILL } from '../../sim/entities.js';
import { boxMesh, cylinderMesh, scaleMesh, sphereMesh } from '../../sim/shapes.js';
import { type Bus, DEFAULT_QOS, type Handle } from '../bus.js';
import { type Controls, poseInWorld, resetAll, spawn } from './controls.js';

// The constants of visualization_msgs/Marker.
const [CUBE, SPHERE, CYLINDER] = [1, 2, 3];
const [ADD, DELETE, DELETE_ALL] = [0, 2, 3];
const MAX_SIZE_METRES = 1000;

function solidOf(type: number, size: Vec3): Part {
  if (![CUBE, SPHERE, CYLINDER].includes(type)) throw new InputError('its type must be CUBE, SPHERE or CYLINDER');
  if (!size.every((metres) => metres > 0 && metres <= MAX_SIZE_METRES))
    throw new InputError(`its scale must be above 0 and at most ${MAX_SIZE_METRES} m on each axis`);
  const width = Math.max(...size.slice(0, type === SPHERE ? 3 : 2));
  const round = type === SPHERE ? sphereMesh(width / 2) : cylinderMesh(width / 2, width);
  const mesh = type === CUBE ? boxMesh(size) : scaleMesh(round, size.map((metres) => metres / width) as Vec3);
  return { name: 'marker', mesh, worldFromBody: IDENTITY, retro: 0 };
}

/** Returns what adds, moves and removes obstacles as markers say. */
function markerFollower(controls: Controls): (marker: Marker) => void {
  const { entities, clock } = controls;
  const solids = new Map<string, Part>();
  const drawn = new WeakMap<object, Part>();
  return (marker) => {
    const name = `${marker.ns || 'marker'}_${marker.id}`;
    const present = entities.get(name);
    if (marker.action === DELETE_ALL) {
      for (const [other, entity] of entities) if (drawn.has(entity)) entities.delete(other);
    } else if (marker.action === DELETE) {
      if (present instanceof Obstacle) entities.delete(name);
    } else if (marker.action === ADD) {
      const size = fromVector3(marker.scale);
      const key = [marker.type, ...size].join();
      const solid = solids.get(key) ?? solidOf(marker.type, size);
      solids.set(key, solid);
      const pose = poseInWorld(controls, marker);
      if (present instanceof Obstacle && drawn.get(present) === solid) return present.place(pose, STILL, clock.seconds);
      const obstacle = new Obstacle([solid], pose);
      spawn(controls, name, obstacle);
      drawn.set(obstacle, solid);
    } else throw new InputError('its action must be ADD, DELETE or DELETEALL');
  };
}

export function offerPlainControls(bus: Bus, controls: Controls): Handle[] {
  const { clock } = controls;
  const causeOf = (error: unknown): string => {
    if (error instanceof InputError) return error.message;
    throw error;
  };
  const trigger = (name: string, act: () => void | Promise<void>): Handle =>
    bus.service(`~/${name}`, 'std_srvs/srv/Trigger', async () => {
      try {
        await act();
        return { success: true, message: '' };
      } catch (error) {
        return { success: false, message: causeOf(error) };
      }
    });
  const follow = markerFollower(controls);
  return [
    trigger('pause', () => clock.setPaused(true)),
    trigger('resume', () => clock.setPaused(false)),
    trigger('step', () => clock.step(1)),
    trigger('reset', () => resetAll(controls)),
    bus.subscribe('~/obstacles', 'visualization_msgs/msg/Marker', { ...DEFAULT_QOS, depth: 1000 }, (marker) => {
      try {
        follow(marker);
      } catch (error) {
        bus.log.warn(`Ignoring a marker: ${causeOf(error)}.`);
      }
    }),
  ];
}
