// Picks from a replay the scans that a map is made of.
import { compose, IDENTITY, metresBetween, type Pose, radiansBetween, type Vec3 } from '../../geometry/pose.js';
import type { LocalScan } from '../../localizer/motion/lidar-odometry.js';
import { TRUSTED_CONFIDENCE } from '../../localizer/types.js';
import type { View } from '../../mapping/view.js';
import { thin } from '../../mapping/voxels.js';
import type { ScanRecord } from '../../nodes/localizer/localizer-ports.js';

/** A LiDAR's scan is taken after this much motion or time. */
const SPACING = {
  planar: { metres: 0.1, radians: 0.1, seconds: 0.5 },
  spatial: { metres: 0.4, radians: 0.2, seconds: 1 },
};

/** A view that has yet to be placed. */
export interface KeyScan extends Omit<View, 'mapFromSensor'> {
  /** In the base frame. */
  readonly sensorPosition: Vec3;
}

export const viewOf = ({ lidar, travelMetres, points, sensorPosition }: KeyScan, mapFromBase: Pose): View => ({
  lidar,
  travelMetres,
  points,
  mapFromSensor: compose(mapFromBase, { ...IDENTITY, position: sensorPosition }),
});

/** At the time of the record's local scan. */
export const trustedPoseOf = ({ estimate, hypotheses }: ScanRecord): Pose | undefined =>
  estimate.confidence >= TRUSTED_CONFIDENCE ? hypotheses()[0] : undefined;

export class KeyScans {
  /** Each LiDAR is known by where it is mounted, to a decimetre. */
  private readonly lastByMount = new Map<string, { lidar: number; stamp: number; localFromBase: Pose }>();

  /** `planar` is for a grid. For a point map, scans are thinned to `voxelMetres`. */
  constructor(
    private readonly planar: boolean,
    private readonly voxelMetres: number,
  ) {}

  take({ local, sweep }: ScanRecord): KeyScan | undefined {
    if (!local || !sweep || (sweep.planar && !this.planar)) return undefined;
    const { stamp, localFromBase, travelMetres } = local;
    const mount = sweep.baseFromSensor.position.map((metres) => Math.round(10 * metres)).join();
    const last = this.lastByMount.get(mount);
    const spacing = this.planar ? SPACING.planar : SPACING.spatial;
    const isNew =
      !last ||
      Math.abs(stamp - last.stamp) >= spacing.seconds ||
      metresBetween(last.localFromBase, localFromBase) >= spacing.metres ||
      radiansBetween(last.localFromBase, localFromBase) >= spacing.radians;
    if (!isNew) return undefined;
    const lidar = last?.lidar ?? this.lastByMount.size;
    this.lastByMount.set(mount, { lidar, stamp, localFromBase });
    const [x, y, z] = local.scan.sensorPosition;
    return { lidar, travelMetres, sensorPosition: [x, y, this.planar ? 0 : z], points: this.aboutSensor(local) };
  }

  private aboutSensor({ scan: { points, sensorPosition } }: LocalScan): () => Float32Array {
    const moved = new Float32Array(points.length);
    for (let at = 0; at < points.length; at += 3)
      for (let axis = 0; axis < (this.planar ? 2 : 3); axis++)
        moved[at + axis] = points[at + axis] - sensorPosition[axis];
    return () => (this.planar ? moved : thin(moved, this.voxelMetres));
  }
}
