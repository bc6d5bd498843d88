import {
  compose,
  flatten,
  fromPlanar,
  IDENTITY,
  invert,
  type PlanarPose,
  type Pose,
  toPlanar,
  wrapAngle,
} from '../geometry/pose.js';
import {
  accelerationTowards,
  AT_REST,
  brakingDistances,
  type Drive,
  feasible,
  type Motion,
  perAxis,
  poseAfter,
  type Rates,
  type Velocity,
  velocityAfter,
} from './drive.js';
import { type DrivingArea, ROBOT_RADIUS_METRES } from './driving-area.js';
import { type Footprint, isRound, outerRadius, placeFootprint, roundFootprint } from './footprint.js';
import type { Robot } from './robot.js';

/** Chooses the velocity to aim for, at every step. */
export interface Driver {
  steer(worldFromBase: PlanarPose, seconds: number): Velocity;
  /** Whether the arc that it asks for matters more than a quick response on each axis. */
  readonly keepsArc?: boolean;
}

/** Holds a velocity command until it is too old, so that a robot stops when its controller dies. */
export function commandDriver(velocity: Velocity, untilSeconds: number): Driver {
  return { steer: (_, seconds) => (seconds < untilSeconds ? velocity : AT_REST), keepsArc: true };
}

/** From an outline in the world to the nearest obstacle or other robot. Gaps past `withinMetres` need not be exact. */
export type GapToOthers = (outline: Footprint, seconds: number, withinMetres: number) => number;

export interface DrivenRobotOptions {
  readonly area: DrivingArea;
  readonly start: PlanarPose;
  readonly driver: Driver;
  readonly drive?: Drive;
  readonly footprint?: Footprint;
  /** Of the base's frame, above the floor. */
  readonly baseHeightMetres?: number;
  readonly gapToOthers?: GapToOthers;
}

const STEP_SECONDS = 0.02;
/** Longer than any sweep, whose poses are asked for when it ends. */
const HISTORY_STEPS = 4096;
/** It looks this much further than it needs to stop, in metres or radians, so that it does not set off into a wall. */
const MARGIN = 0.02;

/** A base on a level floor. It brakes for whatever is in its way, whatever its driver asks. */
export class DrivenRobot implements Robot {
  /** May be replaced at any time. */
  driver: Driver;
  readonly area: DrivingArea;
  /** Where it will be when the step that it has begun ends. Others keep clear of this. */
  claimedPose: PlanarPose;
  private readonly drive: Drive;
  private readonly footprint: Footprint;
  /** How far its outline moves in a radian's turn. */
  private readonly swingMetres: number;
  private readonly steps: Motion[] = [{ pose: { x: 0, y: 0, yaw: 0 }, velocity: AT_REST, acceleration: AT_REST }];
  private newest = 0;
  private worldFromFelt = IDENTITY;

  constructor(private readonly options: DrivenRobotOptions) {
    this.area = options.area;
    this.driver = options.driver;
    this.drive = options.drive ?? { kind: 'differential' };
    this.footprint = options.footprint ?? roundFootprint(ROBOT_RADIUS_METRES);
    this.swingMetres = isRound(this.footprint) ? 0 : outerRadius(this.footprint);
    this.claimedPose = options.start;
    this.teleport(fromPlanar(options.start), 0);
  }

  poseAt(seconds: number): Pose {
    return compose(this.worldFromFelt, this.feltPoseAt(seconds));
  }

  feltPoseAt(seconds: number): Pose {
    const index = Math.max(0, Math.floor(seconds / STEP_SECONDS));
    while (this.newest < index) this.step();
    return fromPlanar(poseAfter(this.steps[index % HISTORY_STEPS], seconds - index * STEP_SECONDS));
  }

  /** It lands upright on the floor. */
  teleport(worldFromBase: Pose, seconds: number): void {
    const { position, orientation } = flatten(worldFromBase);
    const z = this.area.floorMetres + (this.options.baseHeightMetres ?? 0);
    const landed: Pose = { position: [position[0], position[1], z], orientation };
    this.worldFromFelt = compose(landed, invert(this.feltPoseAt(seconds)));
    this.claimedPose = this.endOf(this.steps[this.newest % HISTORY_STEPS]);
  }

  private step(): void {
    const last = this.steps[this.newest++ % HISTORY_STEPS];
    const here = this.claimedPose;
    const wanted = feasible(this.drive, this.driver.steer(here, this.newest * STEP_SECONDS));
    const reached = velocityAfter(last, STEP_SECONDS);
    // The lag alone would never quite bring it to rest.
    const velocity = perAxis((axis) => (wanted[axis] === 0 && Math.abs(reached[axis]) < 1e-6 ? 0 : reached[axis]));
    const allowed = this.allowedOf(wanted, velocity);
    const acceleration = accelerationTowards(velocity, allowed, allowed === wanted && !!this.driver.keepsArc);
    let motion = this.steerable({ pose: poseAfter(last, STEP_SECONDS), velocity, acceleration });
    let end = this.endOf(motion);
    // A bump: it was turning, was put down moving or was met by another, so that braking came too late.
    if (this.isBlocked(end, this.footprint.radiusMetres / 2)) {
      const spins = this.swingMetres === 0 && this.drive.kind !== 'ackermann';
      const left = ({ angular }: Rates): Rates => (spins ? { ...AT_REST, angular } : AT_REST);
      motion = { pose: motion.pose, velocity: left(velocity), acceleration: left(acceleration) };
      end = this.endOf(motion);
    }
    this.steps[this.newest % HISTORY_STEPS] = motion;
    this.claimedPose = end;
  }

  /** All that is wanted if it could still stop in time, or else the turn alone, or else nothing. */
  private allowedOf(wanted: Rates, velocity: Rates): Rates {
    const braking = brakingDistances(velocity);
    const { linear, lateral, angular } = perAxis((axis) => braking[axis] + MARGIN * Math.sign(wanted[axis]));
    const { x, y, yaw } = this.claimedPose;
    const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
    const stop = { x: x + linear * cos - lateral * sin, y: y + linear * sin + lateral * cos, yaw: yaw + angular };
    if (!this.isBlocked(stop, 0)) return wanted;
    if (this.isBlocked({ x, y, yaw: stop.yaw }, 0)) return AT_REST;
    return feasible(this.drive, { linear: 0, angular: wanted.angular });
  }

  /** Keeps a base that steers from turning faster than its speed allows, as it slows down or reverses. */
  private steerable(motion: Motion): Motion {
    if (this.drive.kind !== 'ackermann') return motion;
    const { angular } = feasible(this.drive, velocityAfter(motion, STEP_SECONDS));
    const turning = (angular - motion.velocity.angular) / STEP_SECONDS;
    return { ...motion, acceleration: { ...motion.acceleration, angular: turning } };
  }

  private endOf(motion: Motion): PlanarPose {
    return toPlanar(compose(this.worldFromFelt, fromPlanar(poseAfter(motion, STEP_SECONDS))));
  }

  /** Whether going straight to a pose touches something, or sinks past `giveMetres` into a wall. It may always back off. */
  private isBlocked(to: PlanarPose, giveMetres: number): boolean {
    const { area, footprint, claimedPose: from } = this;
    const { gapToOthers } = this.options;
    const { cellMetres } = area.grid;
    const turn = wrapAngle(to.yaw - from.yaw);
    const metres = Math.hypot(to.x - from.x, to.y - from.y) + Math.abs(turn) * this.swingMetres;
    if (metres === 0) return false;
    const withinMetres = 1.1 * metres + 2 * cellMetres;
    const meets = (gapAt: (pose: PlanarPose) => number, leastMetres: number): boolean => {
      const here = gapAt(from);
      if (here >= withinMetres && here < Infinity) return false;
      const least = Math.min(leastMetres, here - 1e-12);
      const probes = Math.ceil(metres / cellMetres);
      for (let i = 1; i < probes; i++) {
        const [x, y] = [from.x + ((to.x - from.x) * i) / probes, from.y + ((to.y - from.y) * i) / probes];
        if (gapAt({ x, y, yaw: from.yaw + (turn * i) / probes }) < least) return true;
      }
      return gapAt(to) < least;
    };
    const seconds = (this.newest + 1) * STEP_SECONDS;
    return (
      meets((pose) => area.gapAt(footprint, pose, withinMetres), -giveMetres) ||
      (!!gapToOthers && meets((pose) => gapToOthers(placeFootprint(footprint, pose), seconds, withinMetres), 0))
    );
  }
}
