// Livox's CustomMsg. Its drivers and its Gazebo plugin each define it in a package of their own, with the same fields.
import type { ros2humble } from '@foxglove/rosmsg-msgs-common';

export type Definition = (typeof ros2humble)['std_msgs/Header'];
type Field = Definition['definitions'][number];

const plain = (type: string, ...names: string[]): Field[] =>
  names.map((name) => ({ type, name, isComplex: false, isArray: false }));

/** `name` is as `package/Name`. */
export function livoxDefinition(name: string): Definition | undefined {
  const [, pack, kind] = /^(livox\w*)\/Custom(Msg|Point)$/.exec(name) ?? [];
  if (!pack) return undefined;
  const point = [
    ...plain('uint32', 'offset_time'),
    ...plain('float32', 'x', 'y', 'z'),
    ...plain('uint8', 'reflectivity', 'tag', 'line'),
  ];
  const message = [
    { type: 'std_msgs/Header', name: 'header', isComplex: true, isArray: false },
    ...plain('uint64', 'timebase'),
    ...plain('uint32', 'point_num'),
    ...plain('uint8', 'lidar_id'),
    { type: 'uint8', name: 'rsvd', isComplex: false, isArray: true, arrayLength: 3 },
    { type: `${pack}/CustomPoint`, name: 'points', isComplex: true, isArray: true },
  ];
  return { name, definitions: kind === 'Msg' ? message : point };
}
