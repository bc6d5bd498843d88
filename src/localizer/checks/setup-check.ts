// The set-up of all sensors: what is corrected, and what is so wrong that no pose is given.
import type { StampedScan } from '../deskew.js';
import type { LocalScan } from '../motion/lidar-odometry.js';
import type { MotionSensors } from '../motion/motion-sensors.js';
import { PerLidar } from '../motion/per-lidar.js';
import type { Findings, LocalizerSettings, Sweep } from '../types.js';
import { LidarSetup } from './lidar-setup.js';

/** A LiDAR that has been silent for this long beside another is gone, or has been given another mount. */
const GONE_SECONDS = 2;

export class SetupCheck {
  withholdsPose = false;
  private newestStamp = -Infinity;
  private readonly lidars: PerLidar<LidarSetup>;

  constructor(
    private readonly sensors: MotionSensors,
    private readonly settings: LocalizerSettings,
  ) {
    this.lidars = new PerLidar(() => new LidarSetup(sensors, settings));
  }

  lidarOf(sweep: Sweep): LidarSetup {
    const lidar = this.lidars.of(sweep);
    const isSetBack = sweep.stamp < (lidar.sent?.stamp ?? -Infinity) - GONE_SECONDS;
    lidar.heardAt = this.newestStamp = isSetBack ? sweep.stamp : Math.max(this.newestStamp, sweep.stamp);
    return lidar;
  }

  check(lidar: LidarSetup, scan: StampedScan, local: LocalScan): void {
    const { sensors, present } = this;
    if (local.isBreak) this.interrupt();
    lidar.check(scan, local, present.length > 1);
    const faults = present.filter(({ mountFault }) => mountFault);
    sensors.ignoresOdometry = faults.length > 0;
    // With a guessed mount the pose is the LiDAR's own, which is right at any yaw but not if the scan is mirrored.
    const { withholdsOnWrongMount, mountIsGuessed } = this.settings;
    this.withholdsPose =
      withholdsOnWrongMount && faults.some(({ mountFault }) => mountFault?.isMirrored || !mountIsGuessed);
    sensors.imu.offsetSeconds = present.find(({ imuOffsetSeconds }) => imuOffsetSeconds !== 0)?.imuOffsetSeconds ?? 0;
  }

  interrupt(): void {
    for (const lidar of this.lidars.all) lidar.interrupt();
  }

  findings(stamp: number): Findings {
    const { sensors, present, withholdsPose } = this;
    const outcome = withholdsPose ? 'No pose is given.' : 'Odometry is set aside.';
    const faults = present.flatMap((lidar) => lidar.describeMountFault() ?? []);
    const problems = faults.map((fault) => `${fault} ${outcome}`).sort();
    // All else that the scans seem to show may follow from their mount.
    if (withholdsPose) return { corrected: sensors.imuUnits.corrections(), setAside: [], problems };
    const { offsetSeconds } = sensors.imu;
    const how = `${Math.abs(offsetSeconds).toFixed(2)} s ${offsetSeconds < 0 ? 'late' : 'early'}`;
    const corrected = [
      ...present.flatMap((lidar) => lidar.corrections()).sort(),
      ...(offsetSeconds === 0 ? [] : [`Stamps of the IMU are ${how} against odometry, so they are shifted.`]),
      ...sensors.imuUnits.corrections(),
    ];
    return { corrected, setAside: sensors.problems(stamp), problems };
  }

  private get present(): LidarSetup[] {
    return this.lidars.all.filter(({ heardAt }) => Math.abs(this.newestStamp - heardAt) < GONE_SECONDS);
  }
}
