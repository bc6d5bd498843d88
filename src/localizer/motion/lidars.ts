// What is remembered of each LiDAR's earlier scans. LiDARs are told apart by their mounts.
import { IDENTITY, metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import type { Scan } from '../../matching/matcher.js';
import { RangeImage } from './range-image.js';
import { Surfels } from './surfels.js';

const MAX_LIDARS = 6;
/** Mounts nearer than this are one LiDAR, which may be on a moving part. */
const SAME_MOUNT = { metres: 0.1, radians: 0.8 };
/** How fast the usual period follows the newest. */
const PERIOD_GAIN = 0.1;

class KeptScan {
  localFromBase = IDENTITY;
  scan: Scan | undefined;
  readonly surfels = new Surfels();

  set(localFromBase: Pose, scan: Scan, surfels: Surfels): void {
    this.scan = scan;
    this.localFromBase = localFromBase;
    this.surfels.copy(surfels);
  }
}

export class Lidar {
  readonly image: RangeImage;
  readonly lastScan = new KeptScan();
  keyScan = { stamp: -Infinity, localFromBase: IDENTITY };
  /** The usual share of a scan that lies on the local map, absent after a break, and that has vanished by the next. */
  usualInliers: number | undefined;
  usualVanished = 0.05;
  periodSeconds = 0;
  private periodVariance = 0;
  private lastStamp = -Infinity;

  constructor(
    public baseFromSensor: Pose,
    planar: boolean,
  ) {
    this.image = new RangeImage(planar);
  }

  /** How unevenly its stamps come. A driver that stamps on arrival sends them in bursts. */
  get jitterSeconds(): number {
    return Math.sqrt(this.periodVariance);
  }

  /** Takes in the stamp of each scan, even an empty one. */
  time(stamp: number): void {
    const seconds = stamp - this.lastStamp;
    this.lastStamp = stamp;
    if (!(seconds > 0 && seconds < Infinity)) return;
    this.periodSeconds ||= seconds;
    // A dropout is no jitter.
    const off = Math.min(seconds - this.periodSeconds, 2 * this.periodSeconds + 0.1);
    this.periodSeconds += PERIOD_GAIN * off;
    this.periodVariance += PERIOD_GAIN * (off * off - this.periodVariance);
  }
}

export class Lidars {
  /** The one that sent the last scan comes first. */
  private known: Lidar[] = [];

  constructor(private readonly planar: boolean) {}

  get latest(): Lidar | undefined {
    return this.known.at(0);
  }

  at(baseFromSensor: Pose): Lidar {
    const isThere = (lidar: Lidar): boolean =>
      metresBetween(lidar.baseFromSensor, baseFromSensor) < SAME_MOUNT.metres &&
      radiansBetween(lidar.baseFromSensor, baseFromSensor) < SAME_MOUNT.radians;
    const lidar = this.known.find(isThere) ?? new Lidar(baseFromSensor, this.planar);
    lidar.baseFromSensor = baseFromSensor;
    if (lidar !== this.latest)
      this.known = [lidar, ...this.known.filter((other) => other !== lidar)].slice(0, MAX_LIDARS);
    return lidar;
  }

  /** After a break, their scans are of another place. */
  forgetScans(): void {
    for (const lidar of this.known) {
      lidar.usualInliers = undefined;
      lidar.lastScan.surfels.length = 0;
      lidar.keyScan.stamp = -Infinity;
    }
  }
}
