// The localizer's LiDAR odometry by itself, behind the localizer's own methods. Its "map" is the local frame.
import { deskew } from '../../dist/localizer/deskew.js';
import { DEFAULT_SETTINGS } from '../../dist/localizer/localizer.js';
import { LidarOdometry } from '../../dist/localizer/motion/lidar-odometry.js';
import { MotionSensors } from '../../dist/localizer/motion/motion-sensors.js';

export class OwnMotion {
  sensors = new MotionSensors(DEFAULT_SETTINGS);
  odometry;

  addImu(sample) {
    this.sensors.imu.add(sample);
  }

  addOdometry(sample) {
    this.sensors.odometry.add(sample);
  }

  addSweep(sweep) {
    const scan = deskew(sweep, this.odometry ?? this.sensors, { planarMap: sweep.planar, settings: DEFAULT_SETTINGS });
    this.odometry ??= new LidarOdometry(scan.planar, this.sensors, scan.stamp);
    const { isBreak, isFixed, drift } = this.odometry.follow(scan) ?? {};
    return { stamp: sweep.stamp, localFromBase: this.odometry.at(sweep.stamp).localFromBase, isBreak, isFixed, drift };
  }
}
