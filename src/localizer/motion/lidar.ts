// What is remembered of one LiDAR's earlier scans.
import { IDENTITY, type Pose } from '../../geometry/pose.js';
import type { Scan } from '../../matching/matcher.js';
import { RangeImage } from './range-image.js';
import { Surfels } from './surfels.js';

/** How fast the usual period follows the newest. */
const PERIOD_GAIN = 0.1;

class KeptScan {
  localFromBase = IDENTITY;
  scan: Scan | undefined;
  readonly surfels = new Surfels();

  set(localFromBase: Pose, scan: Scan, surfels: Surfels): void {
    this.scan = scan;
    this.localFromBase = localFromBase;
    this.surfels.copy(surfels.values);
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

  constructor(planar: boolean) {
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

  /** After a break, its scans are of another place. */
  forgetScans(): void {
    this.usualInliers = undefined;
    this.lastScan.surfels.clear();
    this.keyScan.stamp = -Infinity;
  }
}
