// What every kind of bag file offers: its channels, and its messages in blocks that can be read one at a time.
import { InputError } from '../../errors.js';
import { MAX_RECORD_BYTES } from '../limits.js';

export interface Channel {
  readonly topic: string;
  /** As `package/msg/Name`. */
  readonly type: string;
  readonly encoding: string;
  count: number;
}

export interface StoredMessage {
  readonly channel: Channel;
  readonly logSeconds: number;
  /** A function where the bytes cost a read of their own. */
  readonly bytes: Uint8Array | (() => Uint8Array);
}

export interface Block {
  /** No message in the block was logged earlier. */
  readonly startSeconds: number;
  /** The block's messages on the wanted channels, in any order. Throws if the block is damaged. */
  read(wanted: ReadonlySet<Channel>): StoredMessage[] | Promise<StoredMessage[]>;
}

export interface Storage {
  readonly channels: Channel[];
  readonly blocks: Block[];
  /** What is wrong with the file, if only a part of it can be read. */
  readonly flaw?: string;
}

/** Takes what must be done when the bag is closed. */
export type Defer = (close: () => void) => void;

export const CUT_OFF = 'is cut off';
export const DAMAGED = 'is damaged';

/** Unlike damage, which is read around, this refuses the bag. */
export class OverLimitError extends InputError {}

export const oversizedRecord = (bytes: number): OverLimitError =>
  new OverLimitError(`has a chunk or message of ${bytes} bytes, over the limit of ${MAX_RECORD_BYTES >> 30} GB`);

export function ros2TypeName(type: string): string {
  return type === 'tf/tfMessage' ? 'tf2_msgs/msg/TFMessage' : type.replace(/^(\w+)\/(\w+)$/, '$1/msg/$2');
}
