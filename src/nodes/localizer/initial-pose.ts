// The initial pose among the parameters: AMCL's one name per value, or all of them in one list.
import { diagonalMatrix } from '../../geometry/matrix.js';
import { fromRollPitchYaw, type Pose } from '../../geometry/pose.js';
import type { Bus } from '../bus.js';
import { checkedValue, flag, type ParametersOf, real, reals } from '../parameters.js';

export const INITIAL_POSE_FORMS = ['x,y,yaw', 'x,y,z,roll,pitch,yaw'];

export const INITIAL_POSE_PARAMETERS = {
  set_initial_pose: flag(false, 'Whether to take `initial_pose` as the pose at the start.'),
  'initial_pose.x': real(0, 'Metres.'),
  'initial_pose.y': real(0, 'Metres.'),
  'initial_pose.z': real(0, 'Metres.'),
  'initial_pose.roll': real(0, 'Radians.'),
  'initial_pose.pitch': real(0, 'Radians.'),
  'initial_pose.yaw': real(0, 'Radians.'),
};

/** Stating one marks the pose as chosen by someone, even if it is the origin. */
export const PARAMETER_COVARIANCE = diagonalMatrix([0.25, 0.25, 0.25, 0.15, 0.15, 0.15].map((sigma) => sigma ** 2));

const NAMES_BY_COUNT = new Map(INITIAL_POSE_FORMS.map((form) => form.split(',')).map((names) => [names.length, names]));
const LIST = {
  ...reals([], '', [...NAMES_BY_COUNT.keys()]),
  expected: `a list of numbers, ${INITIAL_POSE_FORMS.map((form) => `[${form}]`).join(' or ')}`,
};

type Overrides = Bus['parameterOverrides'];

/** The list is not declared itself, since a parameter file can't hold both `initial_pose` and names under it. */
export function expandInitialPose({ initial_pose: given, ...others }: Overrides): Overrides {
  if (given === undefined) return others;
  const values = checkedValue('initial_pose', LIST, given);
  const names = NAMES_BY_COUNT.get(values.length) ?? [];
  const named = Object.fromEntries(names.map((name, i) => [`initial_pose.${name}`, values[i]]));
  return { set_initial_pose: true, ...others, ...named };
}

/** mapFromBase, if one is set. */
export function initialPoseOf(parameters: ParametersOf<typeof INITIAL_POSE_PARAMETERS>): Pose | undefined {
  if (!parameters.set_initial_pose) return undefined;
  const { 'initial_pose.x': x, 'initial_pose.y': y, 'initial_pose.z': z } = parameters;
  const { 'initial_pose.roll': roll, 'initial_pose.pitch': pitch, 'initial_pose.yaw': yaw } = parameters;
  return { position: [x, y, z], orientation: fromRollPitchYaw(roll, pitch, yaw) };
}
