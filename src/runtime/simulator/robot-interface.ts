// A robot's frames and topics, from its parameters and its URDF.
import type { Joint, RobotDescription } from '../../formats/robot/urdf.js';
import { IDENTITY } from '../../geometry/pose.js';
import type { RobotParameters } from '../../nodes/simulator/fleet-parameters.js';
import { parseQuirks } from '../../nodes/simulator/quirks.js';
import type { RobotInterface } from '../../nodes/simulator/robot-driver.js';
import type { LidarFitting } from './lidar-fittings.js';

export function interfaceOf(
  parameters: RobotParameters,
  globalFrame: string,
  fittings: readonly LidarFitting[],
  urdf?: RobotDescription,
): RobotInterface {
  const prefix = parameters.name && `${parameters.name}/`;
  const quirks = parseQuirks(parameters.quirks);
  const base = urdf?.root ?? parameters.base_frame_id;
  const imu = urdf?.rootFromLinks.has(parameters.imu_frame_id)
    ? parameters.imu_frame_id
    : (urdf?.imuLink ?? parameters.imu_frame_id);
  const altersMounts = Boolean(quirks['no-mount'] || quirks.turned || quirks.turret);
  const lidars = fittings.map(({ frame, scanTopic, pointsTopic, isOnLink }) => ({
    frame,
    scanTopic: prefix + scanTopic,
    pointsTopic: prefix + pointsTopic,
    tellsMount: !isOnLink || altersMounts,
  }));

  // Nav2's stock parameters name both base_footprint and base_link.
  const atBase = new Set([imu, ...(urdf ? [] : [base.replace(/base_footprint$/, 'base_link')])]);
  const own: Joint[] = [...atBase]
    .filter((child) => child !== base && !urdf?.rootFromLinks.has(child))
    .map((child) => ({ parent: base, child, parentFromChild: IDENTITY }));
  const published = parameters.publish_urdf ? urdf : undefined;
  const isTold = ({ child }: Joint): boolean => lidars.some(({ frame, tellsMount }) => tellsMount && frame === child);
  return {
    prefix,
    frames: { global: globalFrame, odom: parameters.odom_frame_id, base, imu },
    lidars,
    joints: [...(published?.joints ?? []), ...own].filter((joint) => !isTold(joint)),
    urdf: published?.xml,
    quirks,
    commandTimeoutSeconds: parameters.cmd_vel_timeout,
  };
}
