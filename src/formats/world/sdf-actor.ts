import { transformPoints } from '../../geometry/cloud.js';
import { flatten, interpolate, type Pose, type StampedPose } from '../../geometry/pose.js';
import { cylinderMesh } from '../../sim/shapes.js';
import type { Body } from '../../sim/world.js';
import { parsePose } from './sdf-frames.js';
import { isTrue, type Tag } from './xml.js';

const PERSON_RADIUS_METRES = 0.22;
const PERSON_HEIGHT_METRES = 1.75;

export type Motion = (seconds: number) => Pose;

/** An actor's <script>: its trajectories one after the other, straight from waypoint to waypoint. */
export function parseScript(actor: Tag): Motion | undefined {
  const script = actor.find('script');
  if (!script) return undefined;
  const path: StampedPose[] = [];
  const id = (trajectory: Tag): number => Number(trajectory.attribute('id') ?? 0);
  for (const trajectory of script.all('trajectory').sort((a, b) => id(a) - id(b))) {
    const start = path.at(-1)?.stamp ?? 0;
    const waypoints = trajectory.all('waypoint').map((waypoint) => {
      const seconds = waypoint.numberAt('time', 0);
      if (seconds < 0) throw waypoint.need('time').error('must not be negative');
      return { stamp: start + seconds, pose: parsePose(waypoint.find('pose')) };
    });
    path.push(...waypoints.sort((a, b) => a.stamp - b.stamp));
  }
  if (path.length === 0) return undefined;

  const delay = script.numberAt('delay_start', 0);
  const last = path[path.length - 1];
  const loops = isTrue(script.find('loop')?.text ?? 'true') && last.stamp > 0;
  return (seconds) => {
    const elapsed = Math.max(0, seconds - delay);
    const time = loops ? elapsed % last.stamp : elapsed;
    const next = path.findIndex(({ stamp }) => stamp > time);
    if (next <= 0) return (path[next] ?? last).pose;
    const [from, to] = [path[next - 1], path[next]];
    return interpolate(from.pose, to.pose, (time - from.stamp) / (to.stamp - from.stamp));
  };
}

/** Stands in for an animated <skin>, whose file may put the origin at the hips or the feet and any axis up. */
export function person(name: string, worldFromActor: Motion): Body {
  const { vertices, indices } = cylinderMesh(PERSON_RADIUS_METRES, PERSON_HEIGHT_METRES);
  transformPoints({ position: [0, 0, PERSON_HEIGHT_METRES / 2], orientation: [0, 0, 0, 1] }, vertices, vertices);
  const worldFromBody: Motion = (seconds) => flatten(worldFromActor(seconds));
  return { name, mesh: { vertices, indices }, worldFromBody, retro: 0 };
}
