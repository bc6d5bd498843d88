import { between, type PlanarPose, type Pose, rotate, scale, toPlanar } from '../geometry/pose.js';
import type { Chassis } from './chassis.js';
import { AT_REST, type Velocity } from './drive.js';
import { commandDriver, DrivenRobot, type GapToOthers } from './driven-robot.js';
import { BODY_METRES, type DrivingArea } from './driving-area.js';
import { type Band, type Drift, type Entities, robotEntity } from './entities.js';
import { outerRadius, placeFootprint } from './footprint.js';
import { EXACT_IMU } from './imu.js';
import { RouteRobot } from './robot.js';
import { type MountedLidar, Simulation } from './simulation.js';
import { Tour } from './tour.js';
import { EXACT_WHEELS } from './wheel-odometry.js';

/** Without a speed for a tour, the robot waits for commands. */
export interface Driving {
  readonly area: DrivingArea;
  readonly start: PlanarPose;
  readonly tourSpeed?: number;
}

export interface RobotPlan {
  readonly name: string;
  readonly chassis: Chassis;
  /** A route gives worldFromBase at each time. */
  readonly motion: Driving | { readonly route: (seconds: number) => Pose };
  /** The main one first. Robots may share them. */
  readonly lidars: readonly MountedLidar[];
  readonly baseFromImu: Pose;
  readonly noise: boolean;
  readonly seed: number;
}

export function drivenRobotOf(
  { area, start, tourSpeed }: Driving,
  chassis: Chassis,
  gapToOthers?: GapToOthers,
): DrivenRobot {
  const radiusMetres = outerRadius(chassis.footprint);
  const driver = tourSpeed ? new Tour(area, tourSpeed, radiusMetres, gapToOthers) : commandDriver(AT_REST, 0);
  return new DrivenRobot({ ...chassis, area, start, driver, gapToOthers });
}

/** A robot with its sensors, among others that it sees and that block it. */
export class SimulatedRobot {
  /** Replaced at each restart. */
  simulation: Simulation;
  private readonly gapToOthers: GapToOthers;

  constructor(
    readonly plan: RobotPlan,
    private readonly entities: Entities,
  ) {
    const floorMetres = 'area' in plan.motion ? plan.motion.area.floorMetres : 0;
    const band: Band = [floorMetres + BODY_METRES[0], floorMetres + plan.chassis.topMetres];
    this.gapToOthers = (outline, seconds, within) => entities.gapAround(plan.name, outline, band, seconds, within);
    this.simulation = this.restart();
  }

  /** Goes back to time 0, noise included. */
  restart(): Simulation {
    const { name, chassis, motion, baseFromImu, noise, seed } = this.plan;
    const robot = 'area' in motion ? drivenRobotOf(motion, chassis, this.gapToOthers) : new RouteRobot(motion.route);
    this.entities.set(name, robotEntity(robot, chassis.footprint, chassis.parts));
    const [main, ...otherLidars] = this.plan.lidars.map(({ lidar, baseFromSensor }, i) => ({
      lidar: lidar.twin(seed + 0x100 * i, () => this.entities.bodiesAround(name)),
      baseFromSensor,
    }));
    const exact = noise ? {} : { imuNoise: EXACT_IMU, wheelNoise: EXACT_WHEELS };
    return (this.simulation = new Simulation({ ...main, otherLidars, robot, baseFromImu, seed, ...exact }));
  }

  /** A robot on a route takes no commands. */
  command(velocity: Velocity, untilSeconds: number): void {
    const { robot } = this.simulation;
    if (robot instanceof DrivenRobot) robot.driver = commandDriver(velocity, untilSeconds);
  }

  hasRoomAt(place: PlanarPose, seconds: number): boolean {
    const {
      motion,
      chassis: { footprint },
    } = this.plan;
    if (!('area' in motion)) return true;
    return (
      motion.area.hasRoomAt(place, footprint) && this.gapToOthers(placeFootprint(footprint, place), seconds, 1) >= 0
    );
  }

  /** Returns whether it has room there. */
  teleport(worldFromBase: Pose, seconds: number): boolean {
    const finite = [...worldFromBase.position, ...worldFromBase.orientation].every(Number.isFinite);
    const fits = finite && this.hasRoomAt(toPlanar(worldFromBase), seconds);
    if (fits) this.simulation.teleport(worldFromBase);
    return fits;
  }

  /** Where it is, or where it is about to be teleported to. */
  poseAt(seconds: number): Pose {
    return this.simulation.destination ?? this.simulation.robot.poseAt(seconds);
  }

  driftAt(seconds: number): Drift {
    const { robot } = this.simulation;
    const instantSeconds = 1e-4;
    const step = between(robot.feltPoseAt(Math.max(0, seconds - instantSeconds)), robot.feltPoseAt(seconds));
    return {
      velocity: rotate(this.poseAt(seconds).orientation, scale(step.position, 1 / instantSeconds)),
      yawRate: toPlanar(step).yaw / instantSeconds,
    };
  }
}
