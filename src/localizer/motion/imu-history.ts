import { add, cross, rotate, scale, subtract, type Vec3 } from '../../geometry/pose.js';
import { History } from './history.js';
import type { ImuUnits } from '../checks/imu-units.js';
import type { ImuSample } from '../types.js';

/** A longer silence is a dropout. */
const MAX_GAP_SECONDS = 0.12;

/** In the base frame. */
export interface ImuReading {
  readonly gyro: Vec3;
  readonly accelerometer: Vec3;
}

/** Its rates are in the driver's unit, which takes some turning to learn. */
interface Sample extends ImuReading {
  readonly stamp: number;
  /** Integrals since the stretch began, so that the mean over any interval takes two look-ups. */
  readonly sums: ImuReading;
  readonly stretch: number;
}

const NOTHING: ImuReading = { gyro: [0, 0, 0], accelerometer: [0, 0, 0] };

/** The integrals at `stamp`, with readings that change steadily from `before` to `after`. */
function sumsAt(before: Sample, after: ImuReading & { stamp: number }, stamp: number): ImuReading {
  const seconds = stamp - before.stamp;
  const share = seconds > 0 ? (0.5 * seconds) / (after.stamp - before.stamp) : 0;
  const sum = (key: keyof ImuReading): Vec3 =>
    add(before.sums[key], add(scale(before[key], seconds * (1 - share)), scale(after[key], seconds * share)));
  return { gyro: sum('gyro'), accelerometer: sum('accelerometer') };
}

/** Recent IMU readings, as the base would have felt them. */
export class ImuHistory {
  private readonly history = new History<Sample>();
  /** About the base's z, in the driver's unit and on its clock. */
  readonly turns = this.history.changesIn(({ sums }) => sums.gyro[2]);
  /** Added to its stamps, it gives the time on the odometry's clock. */
  offsetSeconds = 0;

  constructor(private readonly units: ImuUnits) {}

  get newestStamp(): number | undefined {
    return this.history.newest?.stamp;
  }

  add({ stamp, angularVelocity, linearAcceleration, baseFromImu }: ImuSample): void {
    const last = this.history.newest;
    if (!Number.isFinite(stamp) || (last && stamp <= last.stamp)) return;
    const { units } = this;
    units.hear(stamp, linearAcceleration);
    const gyro = rotate(baseFromImu.orientation, angularVelocity);
    const centripetal = scale(cross(gyro, cross(gyro, baseFromImu.position)), units.rateScale ** 2);
    const force = scale(rotate(baseFromImu.orientation, linearAcceleration), units.accelerationScale);
    const accelerometer = subtract(force, centripetal);
    if (!accelerometer.every(Number.isFinite)) return;
    const follows = last !== undefined && stamp - last.stamp <= MAX_GAP_SECONDS;
    const sums = follows ? sumsAt(last, { stamp, gyro, accelerometer }, stamp) : NOTHING;
    this.history.push({ stamp, gyro, accelerometer, sums, stretch: (last?.stretch ?? 0) + Number(!follows) });
  }

  /** Undefined unless the IMU was heard throughout. */
  mean(from: number, to: number): ImuReading | undefined {
    const start = this.at(from - this.offsetSeconds);
    const end = this.at(to - this.offsetSeconds);
    if (!start || start.stretch !== end?.stretch || from === to) return undefined;
    const mean = (key: keyof ImuReading): Vec3 => scale(subtract(end.sums[key], start.sums[key]), 1 / (to - from));
    return { gyro: scale(mean('gyro'), this.units.rateScale), accelerometer: mean('accelerometer') };
  }

  private at(stamp: number): Pick<Sample, 'sums' | 'stretch'> | undefined {
    const pair = this.history.around(stamp);
    if (!pair) return undefined;
    const [before, after] = pair;
    if (stamp >= after.stamp) {
      if (stamp > after.stamp + MAX_GAP_SECONDS) return undefined;
      return { sums: sumsAt(after, { ...after, stamp }, stamp), stretch: after.stretch };
    }
    return before.stretch === after.stretch
      ? { sums: sumsAt(before, after, stamp), stretch: after.stretch }
      : undefined;
  }
}
