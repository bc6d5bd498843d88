// Where each robot starts, and what moves it.
import { InputError } from '../../errors.js';
import { naming } from '../../formats/files.js';
import { readTum } from '../../formats/tum.js';
import { between, flatten, IDENTITY, type PlanarPose, type Pose, toPlanar } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import type { RobotParameters } from '../../nodes/simulator/fleet-parameters.js';
import type { Chassis } from '../../sim/chassis.js';
import { type DrivingArea, drivingAreaOf } from '../../sim/driving-area.js';
import { type Footprint, gapBetween, outerRadius, placeFootprint } from '../../sim/footprint.js';
import { DEFAULT_LASER_HEIGHT_METRES, floorHeight } from '../../sim/mapping.js';
import { routeThrough } from '../../sim/route.js';
import type { Driving } from '../../sim/simulated-robot.js';
import { openPlaces } from '../../sim/tour.js';
import type { World } from '../../sim/world.js';

/** A message holds its seconds in 31 bits. */
const LAST_STAMP = 2 ** 31 - 1;
/** A route that starts within this of the floor's height is on the floor. */
const ON_FLOOR_METRES = 0.05;
/** The IMU's last sample on a route looks this far past its end, and should find no sudden stop. */
const OVERRUN_SECONDS = 0.01;

export interface RecordedRoute {
  readonly route: (seconds: number) => Pose;
  readonly firstStamp: number;
  readonly durationSeconds: number;
}

export async function readRoute({ route: path, start }: RobotParameters): Promise<RecordedRoute | undefined> {
  if (path === 'tour' || path === 'none') return undefined;
  if (start.length > 0) throw new InputError(`${path}: a route file has its own start, so give one or the other`);
  const poses = await readTum(path);
  const [first, last] = [poses[0], poses[poses.length - 1]];
  if (first.stamp < 0 || last.stamp >= LAST_STAMP) {
    throw new InputError(`${path}: stamps must be from 0 to ${LAST_STAMP} seconds to fit a ROS message`);
  }
  const { durationSeconds, poseAt } = await naming(path, () => routeThrough(poses));
  const route = (seconds: number): Pose => poseAt(Math.min(seconds, durationSeconds + OVERRUN_SECONDS));
  return { route, firstStamp: first.stamp, durationSeconds };
}

/** The mount of a LiDAR that was given none. A world's own sensor keeps its height and tilt. */
export function usualMount(world: World, motion: RecordedRoute | string, worldFromSensor?: Pose): Pose {
  const raised: Pose = { ...IDENTITY, position: [0, 0, DEFAULT_LASER_HEIGHT_METRES] };
  // A LiDAR in the plane of the floor would see nothing.
  if (typeof motion !== 'string')
    return Math.abs(motion.route(0).position[2] - floorHeight(world)) < ON_FLOOR_METRES ? raised : IDENTITY;
  if (!worldFromSensor) return raised;
  const { position, orientation } = flatten(worldFromSensor);
  const mount = between({ position: [position[0], position[1], floorHeight(world)], orientation }, worldFromSensor);
  return motion === 'tour' && mount.position[2] < ON_FLOOR_METRES ? raised : mount;
}

/** Finds each driven robot its floor and its start. Give it the robots with a `start` of their own first. */
export class StartPlanner {
  private readonly floors: { readonly topMetres: number; readonly isMain: boolean; readonly area: DrivingArea }[] = [];
  private last?: { readonly area: DrivingArea; readonly radiusMetres: number; readonly places: PlanarPose[] };
  private readonly taken: Footprint[] = [];

  constructor(
    private readonly world: World,
    private readonly log: Log,
  ) {}

  /** With `route: none`, a world's own sensor starts just where the world has it. */
  plan(parameters: RobotParameters, { footprint, topMetres, drive }: Chassis, worldFromSensor?: Pose): Driving {
    const robot = parameters.name || 'the robot';
    const [x, y, yaw] = parameters.start;
    const given = parameters.start.length > 0 ? { x, y, yaw } : undefined;
    const area = this.areaFor(topMetres, given);
    const isFree = (place: PlanarPose): boolean =>
      this.taken.every((other) => gapBetween(other, placeFootprint(footprint, place)) >= 0);
    if (given && !area.hasRoomAt(given, footprint))
      throw new InputError(`${robot} has no room at the start (${x}, ${y})`);
    if (given && !isFree(given)) throw new InputError(`${robot} would start on another robot at (${x}, ${y})`);
    const standing = worldFromSensor && parameters.route === 'none' ? [toPlanar(worldFromSensor)] : [];
    const start = given ?? standing.find(isFree) ?? this.placesIn(area, outerRadius(footprint)).find(isFree);
    if (!start) throw new InputError(`no open place is left for ${robot}: give it a start`);
    this.taken.push(placeFootprint(footprint, start));

    if (parameters.route !== 'tour') return { area, start };
    if (drive.kind !== 'ackermann') return { area, start, tourSpeed: parameters.speed };
    this.log.warn(`A tour turns on the spot, which an Ackermann base can't, so ${robot} waits for cmd_vel.`);
    return { area, start };
  }

  /** Finding them takes a search of the whole floor, and a fleet's robots are mostly alike. */
  private placesIn(area: DrivingArea, radiusMetres: number): PlanarPose[] {
    if (this.last?.area !== area || this.last.radiusMetres !== radiusMetres)
      this.last = { area, radiusMetres, places: openPlaces(area, radiusMetres) };
    return this.last.places;
  }

  private areaFor(topMetres: number, start?: PlanarPose): DrivingArea {
    const holdsStart = (area: DrivingArea): boolean => {
      const cell = start && area.cellAt(start);
      return cell !== undefined && area.isOpen(cell, 0);
    };
    const known = this.floors.find(
      (floor) => floor.topMetres === topMetres && (start ? holdsStart(floor.area) : floor.isMain),
    );
    if (known) return known.area;
    const area = drivingAreaOf(this.world, { topMetres, start });
    this.floors.push({ topMetres, isMain: !start, area });
    return area;
  }
}
