// A robot's body, from its parameters and its URDF.
import { z } from 'zod';
import { InputError } from '../../errors.js';
import { parseYaml, quote } from '../../formats/files.js';
import type { RobotDescription } from '../../formats/robot/urdf.js';
import { DEFAULT_TURNING_RADIUS_METRES } from '../../formats/robot/urdf-gazebo.js';
import type { RobotParameters } from '../../nodes/simulator/fleet-parameters.js';
import { MAX_ROBOT_RADIUS_METRES } from '../../nodes/simulator/simulator-parameters.js';
import { type Chassis, extentOf, prismOf } from '../../sim/chassis.js';
import type { Drive } from '../../sim/drive.js';
import { BODY_METRES, ROBOT_RADIUS_METRES } from '../../sim/driving-area.js';
import { type Footprint, footprintAround, outerRadius, roundFootprint } from '../../sim/footprint.js';

/** A robot that is not described reaches this far over its highest LiDAR. */
const OVER_SENSOR_METRES = 0.1;
const CORNERS = z.array(z.tuple([z.number(), z.number()]));

function givenFootprint({ footprint: text, robot_radius }: RobotParameters): Footprint | undefined {
  const { data } = CORNERS.safeParse(parseYaml(text, 'parameter footprint', {}) ?? []);
  if (data?.length === 0) return robot_radius > 0 ? roundFootprint(robot_radius) : undefined;
  const footprint = footprintAround(data?.map(([x, y]) => ({ x, y })) ?? []);
  if (footprint.corners.length > 2) return footprint;
  throw new InputError(`parameter footprint must be [[x, y], ...] around some area, not ${quote(text)}`);
}

function driveOf({ base, min_turning_radius }: RobotParameters, described?: Drive): Drive {
  const kind = base === 'auto' ? (described?.kind ?? 'differential') : base;
  if (kind !== 'ackermann') return { kind };
  const fallback = described?.kind === 'ackermann' ? described.minTurningRadiusMetres : DEFAULT_TURNING_RADIUS_METRES;
  return { kind, minTurningRadiusMetres: min_turning_radius || fallback };
}

/** `sensorMetres` is the highest LiDAR's z on the base. */
export function chassisOf(parameters: RobotParameters, sensorMetres: number, urdf?: RobotDescription): Chassis {
  const extent = extentOf(urdf?.parts ?? []);
  const shaped = urdf && extent.footprint.corners.length > 2 ? urdf : undefined;
  const footprint = givenFootprint(parameters) ?? (shaped ? extent.footprint : roundFootprint(ROBOT_RADIUS_METRES));
  if (outerRadius(footprint) > MAX_ROBOT_RADIUS_METRES)
    throw new InputError(
      `the robot reaches past the limit of ${MAX_ROBOT_RADIUS_METRES} m from its base; is it in millimetres?`,
    );
  const onFloor = [...(urdf?.rootFromLinks ?? [])].find(([name]) => name.endsWith('base_footprint'))?.[1];
  const baseHeightMetres = Math.max(0, -(onFloor?.position[2] ?? extent.lowMetres));
  const topMetres = shaped
    ? Math.max(baseHeightMetres + Math.max(extent.highMetres, sensorMetres), 2 * BODY_METRES[0])
    : Math.max(baseHeightMetres + sensorMetres + OVER_SENSOR_METRES, BODY_METRES[1]);
  return {
    drive: driveOf(parameters, urdf?.drive),
    footprint,
    parts: shaped?.parts ?? [prismOf(footprint, -baseHeightMetres, topMetres - baseHeightMetres)],
    baseHeightMetres,
    topMetres,
  };
}
