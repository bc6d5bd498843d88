// Messages to and from their bytes. The definitions are built in, so a bag need not hold its own.
import type * as Common from '@foxglove/rosmsg-msgs-common';
import type * as Ros1 from '@foxglove/rosmsg-serialization';
import type * as Ros2 from '@foxglove/rosmsg2-serialization';
import { InputError } from '../errors.js';
import { require } from './commonjs.js';
import { type Definition, livoxDefinition } from './livox-definitions.js';
import type { Messages, MessageType } from './messages.js';

export type Encoding = 'cdr' | 'ros1';
export type Decoder = (bytes: Uint8Array) => unknown;

const common = require('@foxglove/rosmsg-msgs-common') as typeof Common;
const ros2 = require('@foxglove/rosmsg2-serialization') as typeof Ros2;

const TIME = 'builtin_interfaces/Time';
const KNOWN: Record<Encoding, Partial<Record<string, Definition>>> = {
  cdr: common.ros2humble,
  ros1: { ...common.ros1, [TIME]: common.ros2humble[TIME] },
};

/** The definition of `type`, then those of all that it contains. Stamps have ROS 2's field names in both encodings. */
export function definitionsOf(type: string, encoding: Encoding): Definition[] {
  const names = new Set([type.replace('/msg/', '/')]);
  const found: Definition[] = [];
  for (const name of names) {
    const known = Object.hasOwn(KNOWN[encoding], name) ? KNOWN[encoding][name] : livoxDefinition(name);
    if (!known) throw new InputError(`${type} is not a standard message type`);
    const definitions = known.definitions.map((field) =>
      field.type === 'time' ? { ...field, type: TIME, isComplex: true } : field,
    );
    for (const field of definitions) if (field.isComplex) names.add(field.type);
    found.push({ name, definitions });
  }
  return found;
}

/** Its messages' typed arrays are views of the bytes, where alignment allows. */
export const decoderOf = (type: string, encoding: Encoding): Decoder =>
  readerOf(definitionsOf(type, encoding), encoding);

/** For a type that lists its `points` one by one: reads how many there are, and no further. */
export function pointCounterOf(type: string, encoding: Encoding): ((bytes: Uint8Array) => number) | undefined {
  const [root, ...nested] = definitionsOf(type, encoding);
  const at = root.definitions.findIndex(({ name, isArray }) => name === 'points' && isArray);
  if (at < 0) return undefined;
  const definitions = [...root.definitions.slice(0, at), { name: 'count', type: 'uint32' }];
  const read = readerOf([{ ...root, definitions }, ...nested], encoding);
  return (bytes) => (read(bytes) as { count: number }).count;
}

function readerOf(definitions: Definition[], encoding: Encoding): Decoder {
  const { MessageReader } = encoding === 'cdr' ? ros2 : (require('@foxglove/rosmsg-serialization') as typeof Ros1);
  const reader: { readMessage: Decoder } = new MessageReader(definitions);
  return (bytes) => reader.readMessage(bytes);
}

const decoders: Partial<Record<MessageType, Decoder>> = {};
const writers: Partial<Record<MessageType, Ros2.MessageWriter>> = {};

export function decodeMessage<T extends MessageType>(type: T, bytes: Uint8Array): Messages[T] {
  return (decoders[type] ??= decoderOf(type, 'cdr'))(bytes) as Messages[T];
}

export function encodeMessage<T extends MessageType>(type: T, message: Messages[T]): Uint8Array {
  const writer = (writers[type] ??= new ros2.MessageWriter(definitionsOf(type, 'cdr')));
  return writer.writeMessage(withRoomForUtf8(message));
}

/** The writer gives a string as many bytes as it has characters. Padding, which it then cuts off, makes that enough. */
function withRoomForUtf8(value: unknown): unknown {
  if (typeof value === 'string') return value.padEnd(Buffer.byteLength(value));
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map(withRoomForUtf8);
  const fields: Record<string, unknown> = { ...value };
  for (const name in fields) if (typeof fields[name] !== 'number') fields[name] = withRoomForUtf8(fields[name]);
  return fields;
}
