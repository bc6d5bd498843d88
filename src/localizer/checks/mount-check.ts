// Whether a LiDAR is mounted as tf says. If it is, its scans travel the way that the wheels do, and turn their way.
import {
  fromRollPitchYaw,
  IDENTITY,
  multiply,
  type PlanarPose,
  type Pose,
  type Quat,
  toPlanar,
  toRollPitchYaw,
  wrapAngle,
} from '../../geometry/pose.js';
import { DEGREE } from '../../geometry/scalars.js';

/** It takes this much motion to judge a mount. */
const TELLING = { metres: 1, radians: 0.5 };
/** And this much to forget, which outlasts any stretch in which wheels report reversing as forward. */
const MEMORY = { metres: 30, radians: 30 };
/** A LiDAR that is turned by more is wrongly mounted, well before the heading would count as wrong. */
const MOST_RADIANS = 10 * DEGREE;
/** The point about which the robot turns may be this far from where tf has it, which skews its travel in a bend. */
const LEVER_METRES = 0.5;
/** The net share of the motion that has to speak for a fault. */
const MAJORITY = 0.5;
const STILL_RADIANS = 0.005;

/** The angle from the scans' travel to the wheels'. Its axis is found apart from its sign, which wheels may get wrong. */
class Bearing {
  /** Of the angle and of twice the angle, over the metres travelled. */
  private readonly sums = { cosine: 0, sine: 0, doubleCosine: 0, doubleSine: 0 };

  add(radians: number, metres: number, kept: number): void {
    const { sums } = this;
    const cosine = Math.cos(radians);
    const sine = Math.sin(radians);
    sums.cosine = kept * sums.cosine + metres * cosine;
    sums.sine = kept * sums.sine + metres * sine;
    sums.doubleCosine = kept * sums.doubleCosine + metres * (cosine * cosine - sine * sine);
    sums.doubleSine = kept * sums.doubleSine + metres * 2 * sine * cosine;
  }

  /** Undefined unless at least so much of the travel agrees on it. */
  radians(leastMetres: number): number | undefined {
    const { cosine, sine, doubleCosine, doubleSine } = this.sums;
    const axis = Math.atan2(doubleSine, doubleCosine) / 2;
    const forwardMetres = cosine * Math.cos(axis) + sine * Math.sin(axis);
    if (Math.hypot(doubleCosine, doubleSine) < leastMetres) return undefined;
    return forwardMetres < -leastMetres ? wrapAngle(axis + Math.PI) : axis;
  }
}

/** Of a step's chord, from the heading halfway. */
const bearingOf = ({ x, y, yaw }: PlanarPose): number => Math.atan2(y, x) - yaw / 2;

export interface MountFault {
  /** Whether the scans turn the other way. */
  readonly isMirrored: boolean;
  /** By how much the LiDAR is turned from where tf has it. Absent until the robot has gone far enough. */
  readonly radians?: number;
}

export class MountCheck {
  fault: MountFault | undefined;
  private readonly upright = new Bearing();
  private readonly mirrored = new Bearing();
  private travel = { metres: 0, bendRadians: 0 };
  private turning = { radians: 0, agreedRadians: 0 };

  /** Whether it has gone and turned well past what would have shown a fault. */
  get isBorneOut(): boolean {
    return !this.fault && this.travel.metres > 4 * TELLING.metres && this.turning.agreedRadians > 4 * TELLING.radians;
  }

  /** One step of the base, as the scans and as the wheels have it. */
  compare(seenStep: Pose, sensedStep: Pose, isTravelSeen: boolean): void {
    const seen = toPlanar(seenStep);
    const sensed = toPlanar(sensedStep);
    const radians = Math.min(Math.abs(seen.yaw), Math.abs(sensed.yaw));
    // Turns that differ in size are out of step, and speak less for either way. Noise on a straight is no turn.
    const mostRadians = radians > STILL_RADIANS ? Math.max(Math.abs(seen.yaw), Math.abs(sensed.yaw)) : radians;
    const keptTurning = Math.exp(-mostRadians / MEMORY.radians);
    this.turning = {
      radians: keptTurning * this.turning.radians + mostRadians,
      agreedRadians: keptTurning * this.turning.agreedRadians + Math.sign(seen.yaw * sensed.yaw) * radians,
    };
    const metres = Math.min(Math.hypot(seen.x, seen.y), Math.hypot(sensed.x, sensed.y));
    if (isTravelSeen && metres > LEVER_METRES * radians) {
      const kept = Math.exp(-metres / MEMORY.metres);
      const seenBearing = bearingOf(seen);
      const sensedBearing = bearingOf(sensed);
      this.upright.add(sensedBearing - seenBearing, metres, kept);
      this.mirrored.add(sensedBearing + seenBearing, metres, kept);
      this.travel = {
        metres: kept * this.travel.metres + metres,
        bendRadians: kept * this.travel.bendRadians + sensed.yaw,
      };
    }
    this.fault = this.judge();
  }

  private judge(): MountFault | undefined {
    // A fault that stands needs half the evidence, so that it doesn't come and go.
    const share = this.fault ? 0.5 : 1;
    const { travel, turning } = this;
    const isMirrored = -turning.agreedRadians > share * Math.max(TELLING.radians, MAJORITY * turning.radians);
    const leastMetres = share * Math.max(TELLING.metres, MAJORITY * travel.metres);
    const radians = (isMirrored ? this.mirrored : this.upright).radians(leastMetres);
    const skewRadians = Math.atan2(LEVER_METRES * Math.abs(travel.bendRadians), travel.metres);
    const isTurned = radians !== undefined && Math.abs(radians) > share * (MOST_RADIANS + skewRadians);
    return isMirrored || isTurned ? { isMirrored, radians } : undefined;
  }
}

/** Whole degrees, of which a half turn is 180 either way. */
function degrees(radians: number): number {
  const whole = Math.round(wrapAngle(radians) / DEGREE);
  return whole === -180 ? 180 : whole + 0;
}

/** `baseFromSensor` is what tf has, if anything. */
export function describeMountFault({ isMirrored, radians }: MountFault, lidar: string, baseFromSensor?: Quat): string {
  const given = baseFromSensor ?? IDENTITY.orientation;
  const [givenRoll, , givenYaw] = toRollPitchYaw(given).map(degrees);
  const correction = fromRollPitchYaw(isMirrored ? Math.PI : 0, 0, radians ?? 0);
  const [roll, , yaw] = toRollPitchYaw(multiply(correction, given)).map(degrees);
  const inTf = (angles: string): string => (baseFromSensor ? `, where tf has ${angles}` : '');
  if (isMirrored) {
    const likely = radians === undefined ? `roll ${roll}°` : `roll ${roll}° and yaw ${yaw}°`;
    return (
      `The scans of ${lidar} are mirrored: they turn the other way than the wheels. Its driver inverts them, or its ` +
      `mount is likely ${likely}${inTf(`roll ${givenRoll}° and yaw ${givenYaw}°`)}, or else the odometry is wrong.`
    );
  }
  const angle = Math.abs(degrees(radians ?? 0));
  const unless = angle > 180 - MOST_RADIANS / DEGREE ? ', unless the wheels report reversing as forward' : '';
  return (
    `The mount of ${lidar} is ${baseFromSensor ? 'wrong' : 'not forward'}: its scans travel at ${angle}° to the wheels. ` +
    `Its yaw on the base is likely ${yaw}°${inTf(`${givenYaw}°`)}${unless}.`
  );
}
