import type { Scan } from '../../matching/matcher.js';

/** A LiDAR is covered unless this share of its returns lies further off than this. */
const OPEN_VIEW = { share: 0.15, metres: 1 };
const RECENT_SECONDS = 0.5;

function isOpenView({ points, sensorPosition: [x, y, z] }: Scan): boolean {
  let wanted = Math.max(1, (OPEN_VIEW.share * points.length) / 3);
  for (let at = 0; at < points.length && wanted > 0; at += 3) {
    if ((points[at] - x) ** 2 + (points[at + 1] - y) ** 2 + (points[at + 2] - z) ** 2 > OPEN_VIEW.metres ** 2) wanted--;
  }
  return wanted <= 0;
}

/** A load in front of one LiDAR fits nowhere on the map, and must not outvote another LiDAR that sees the room. */
export class CoveredLidarCheck {
  private lastOpen: { readonly stamp: number; readonly lidar: object } | undefined;

  /** Whether the scan shows only what is right in front of its LiDAR, while another has an open view. */
  setsAside(scan: Scan, lidar: object, stamp: number): boolean {
    if (isOpenView(scan)) this.lastOpen = { stamp, lidar };
    const { lastOpen } = this;
    return lastOpen !== undefined && lastOpen.lidar !== lidar && stamp - lastOpen.stamp <= RECENT_SECONDS;
  }
}
