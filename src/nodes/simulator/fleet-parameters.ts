// Each robot's and each LiDAR's own parameters, which are the node's with that name and a dot in front.
import { InputError } from '../../errors.js';
import { quote } from '../../formats/files.js';
import type { Bus } from '../bus.js';
import { checkedValue, type ParametersOf, readParameters, type Schema } from '../parameters.js';
import {
  LIDAR_PARAMETERS,
  ROBOT_PARAMETERS,
  SIMULATOR_PARAMETERS,
  type SimulatorParameters,
} from './simulator-parameters.js';

const MAX_ROBOTS = 100;
const MAX_LIDARS = 16;

export type LidarParameters = ParametersOf<typeof LIDAR_PARAMETERS> & { readonly name: string };

export interface RobotParameters extends ParametersOf<typeof ROBOT_PARAMETERS> {
  /** Empty for the only robot, which is in the node's own namespace. */
  readonly name: string;
  /** Those that `lidars` names. */
  readonly namedLidars: readonly LidarParameters[];
}

function checkedNames(parameter: string, given: readonly string[], most: number): string[] {
  const names = given.filter(Boolean);
  if (names.length > most) throw new InputError(`parameter ${parameter} is past the limit of ${most} names`);
  const odd = names.find((name, i) => !/^[a-z]\w*$/i.test(name) || names.indexOf(name) !== i);
  if (odd === undefined) return names;
  throw new InputError(`parameter ${parameter} needs distinct names of letters, digits and _, not ${quote(odd)}`);
}

export function readFleetParameters(bus: Bus): { parameters: SimulatorParameters; robots: RobotParameters[] } {
  const whole: Record<string, Schema[string]> = {};
  /** The values under a prefix, which fall back on those inherited. */
  function group<S extends Schema>(prefix: string, schema: S, inherited: Partial<ParametersOf<S>>): ParametersOf<S> {
    const values = Object.entries(schema).map(([key, parameter]) => {
      const name = prefix + key;
      const given = bus.parameterOverrides[name];
      whole[name] = { ...parameter, fallback: inherited[key] ?? parameter.fallback };
      return [key, given === undefined ? whole[name].fallback : checkedValue(name, parameter, given)];
    });
    return Object.fromEntries(values) as ParametersOf<S>;
  }

  const parameters = group('', SIMULATOR_PARAMETERS, {});
  const names = checkedNames('robots', parameters.robots, MAX_ROBOTS);
  const robots = (names.length > 0 ? names : ['']).map((name) => {
    const own = name ? group(`${name}.`, ROBOT_PARAMETERS, parameters) : parameters;
    const namedLidars = checkedNames('lidars', own.lidars, MAX_LIDARS).map((lidar) => ({
      ...group(`${lidar}.`, LIDAR_PARAMETERS, { lidar: parameters.lidar, lidar_frame_id: lidar }),
      name: lidar,
    }));
    return { ...own, name, namedLidars };
  });
  readParameters(bus, whole);
  return { parameters, robots };
}
