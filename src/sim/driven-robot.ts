import {
  compose,
  flatten,
  fromPlanar,
  IDENTITY,
  invert,
  type PlanarPose,
  type Pose,
  toPlanar,
} from '../geometry/pose.js';
import { clampMagnitude } from '../geometry/scalars.js';
import { type DrivingArea, ROBOT_RADIUS_METRES } from './driving-area.js';
import type { Robot } from './robot.js';

/** Forward in m/s and anticlockwise in rad/s. */
export interface Velocity {
  readonly linear: number;
  readonly angular: number;
}

export const AT_REST: Velocity = { linear: 0, angular: 0 };

/** Chooses the velocity to aim for, at every step. */
export interface Driver {
  steer(worldFromBase: PlanarPose, seconds: number): Velocity;
}

/** Holds a velocity command until it is too old, so that a robot stops when its controller dies. */
export function commandDriver(velocity: Velocity, untilSeconds: number): Driver {
  return { steer: (_, seconds) => (seconds < untilSeconds ? velocity : AT_REST) };
}

const STEP_SECONDS = 0.02;
/** The motors' lag. */
const RESPONSE_SECONDS = 0.1;
const MAX_ACCELERATION: Velocity = { linear: 1.5, angular: 4 };
const MAX_VELOCITY: Velocity = { linear: 10, angular: 10 };
/** Longer than any sweep, whose poses are asked for when it ends. */
const HISTORY_STEPS = 4096;

interface Step {
  readonly pose: PlanarPose;
  readonly velocity: Velocity;
  readonly acceleration: Velocity;
}

/** A round differential-drive base on a level floor. It brakes for walls, whatever its driver asks. */
export class DrivenRobot implements Robot {
  /** May be replaced at any time. */
  driver: Driver;
  readonly area: DrivingArea;
  private readonly steps: Step[] = [{ pose: { x: 0, y: 0, yaw: 0 }, velocity: AT_REST, acceleration: AT_REST }];
  private newest = 0;
  private worldFromFelt = IDENTITY;

  constructor({ area, start, driver }: { area: DrivingArea; start: PlanarPose; driver: Driver }) {
    this.area = area;
    this.driver = driver;
    this.teleport(fromPlanar(start), 0);
  }

  poseAt(seconds: number): Pose {
    return compose(this.worldFromFelt, this.feltPoseAt(seconds));
  }

  feltPoseAt(seconds: number): Pose {
    const index = Math.max(0, Math.floor(seconds / STEP_SECONDS));
    while (this.newest < index) this.drive();
    return fromPlanar(poseAfter(this.steps[index % HISTORY_STEPS], seconds - index * STEP_SECONDS));
  }

  /** It lands upright on the floor. */
  teleport(worldFromBase: Pose, seconds: number): void {
    const { position, orientation } = flatten(worldFromBase);
    const landed: Pose = { position: [position[0], position[1], this.area.floorMetres], orientation };
    this.worldFromFelt = compose(landed, invert(this.feltPoseAt(seconds)));
  }

  private drive(): void {
    const last = this.steps[this.newest++ % HISTORY_STEPS];
    const pose = poseAfter(last, STEP_SECONDS);
    const inWorld = toPlanar(compose(this.worldFromFelt, fromPlanar(pose)));
    let { linear, angular } = velocityAfter(last, STEP_SECONDS);
    // A bump: it was turning, or was put down moving, so that braking came too late.
    if (this.isBlocked(inWorld, linear * STEP_SECONDS, ROBOT_RADIUS_METRES / 2)) linear = 0;

    const wanted = this.driver.steer(inWorld, this.newest * STEP_SECONDS);
    const brakingMetres = linear * (Math.abs(linear) / (2 * MAX_ACCELERATION.linear) + RESPONSE_SECONDS);
    const blocked = this.isBlocked(inWorld, brakingMetres + Math.sign(wanted.linear) * 0.02, ROBOT_RADIUS_METRES);
    const towards = (axis: keyof Velocity, from: number, to: number): number =>
      clampMagnitude((clampMagnitude(to, MAX_VELOCITY[axis]) - from) / RESPONSE_SECONDS, MAX_ACCELERATION[axis]);
    // The lag alone would never quite bring it to rest.
    if (wanted.linear === 0 && Math.abs(linear) < 1e-6) linear = 0;
    if (wanted.angular === 0 && Math.abs(angular) < 1e-6) angular = 0;
    this.steps[this.newest % HISTORY_STEPS] = {
      pose,
      velocity: { linear, angular },
      acceleration: {
        linear: towards('linear', linear, blocked ? 0 : wanted.linear),
        angular: towards('angular', angular, wanted.angular),
      },
    };
  }

  /** Whether driving straight comes too near a wall. Moving away from one is always allowed. */
  private isBlocked(from: PlanarPose, metres: number, clearanceMetres: number): boolean {
    const here = this.area.clearanceAt(from);
    const least = Math.min(clearanceMetres, here);
    if (here > clearanceMetres + 1.1 * Math.abs(metres) + 2 * this.area.grid.cellMetres && here < Infinity)
      return false;
    const probes = Math.ceil(Math.abs(metres) / this.area.grid.cellMetres);
    for (let i = 1; i <= probes; i++) {
      const along = (metres * i) / probes;
      const probe = { x: from.x + along * Math.cos(from.yaw), y: from.y + along * Math.sin(from.yaw) };
      if (this.area.clearanceAt(probe) < least) return true;
    }
    return false;
  }
}

const velocityAfter = ({ velocity, acceleration }: Step, seconds: number): Velocity => ({
  linear: velocity.linear + acceleration.linear * seconds,
  angular: velocity.angular + acceleration.angular * seconds,
});

/** Simpson's rule, which over one step is exact to nanometres. */
function poseAfter({ pose, velocity, acceleration }: Step, seconds: number): PlanarPose {
  let { x, y, yaw } = pose;
  for (let i = 0; i <= 2; i++) {
    const time = (i * seconds) / 2;
    const metres = ((velocity.linear + acceleration.linear * time) * seconds * (i === 1 ? 4 : 1)) / 6;
    yaw = pose.yaw + (velocity.angular + (acceleration.angular * time) / 2) * time;
    x += metres * Math.cos(yaw);
    y += metres * Math.sin(yaw);
  }
  return { x, y, yaw };
}
