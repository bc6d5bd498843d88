// Writes a bag that `ros2 bag play` and Foxglove open. The same messages give the same bytes.
import { stringify } from '@foxglove/rosmsg';
import { McapWriter } from '@mcap/core';
import { InputError } from '../../errors.js';
import { definitionsOf, encodeMessage } from '../cdr.js';
import { withInputFile } from '../files.js';
import { type Messages, type MessageType, toTime } from '../messages.js';
import { AtomicFile } from '../writing.js';
import { loadZstd } from './compression.js';
import { libraryOf, Mcap } from './mcap.js';

export interface BagWriter {
  /** Takes its copy of the message at once. A topic's first message settles whether it is `latched`. */
  write<T extends MessageType>(
    topic: string,
    type: T,
    logSeconds: number,
    message: Messages[T],
    options?: { latched?: boolean },
  ): Promise<void>;
  /** The file appears only now. */
  finish(): Promise<void>;
  abort(): Promise<void>;
}

const ZSTD_LEVEL = 1;
const LIBRARY = 'scanlock';

/** In Humble's form, with numbers for the policies, which later distributions read too. Reliable suits any reader. */
function offeredQos(latched: boolean): string {
  const forever = '{ sec: 9223372036, nsec: 854775807 }';
  const policies = [
    ...['history: 1', 'depth: 10', 'reliability: 1', `durability: ${latched ? 1 : 2}`, 'liveliness: 1'],
    ...['deadline', 'lifespan', 'liveliness_lease_duration'].map((name) => `${name}: ${forever}`),
    'avoid_ros_namespace_conventions: false',
  ];
  return `- ${policies.join('\n  ')}`;
}

/** The topics of a whole bag that `createBag` wrote. None for any other file. */
export function topicsWrittenTo(path: string): Promise<string[]> {
  return withInputFile(path, (file) => {
    const mcap = new Mcap();
    if (libraryOf(file) !== LIBRARY || !mcap.readIndex(file)) return [];
    return Array.from(mcap.channels.values(), ({ topic }) => topic);
  }).catch(() => []);
}

export async function createBag(path: string): Promise<BagWriter> {
  const zstd = await loadZstd();
  const file = new AtomicFile(path);
  let position = 0n;
  const mcap = new McapWriter({
    writable: {
      position: () => position,
      write(bytes) {
        file.write(bytes);
        position += BigInt(bytes.length);
        return Promise.resolve();
      },
    },
    // Python's rosbags yields no message of a channel whose id is 0.
    startChannelId: 1,
    compressChunk: (records) => ({ compression: 'zstd', compressedData: zstd.compress(records, ZSTD_LEVEL) }),
  });

  const schemaIds = new Map<MessageType, number>();
  const channels = new Map<string, { id: number; sequence: number }>();
  async function channelFor(
    topic: string,
    type: MessageType,
    latched: boolean,
  ): Promise<{ id: number; sequence: number }> {
    const known = channels.get(`${topic} ${type}`);
    if (known) return known;
    const data = Buffer.from(stringify(definitionsOf(type, 'cdr')));
    const schemaId = schemaIds.get(type) ?? (await mcap.registerSchema({ name: type, encoding: 'ros2msg', data }));
    schemaIds.set(type, schemaId);
    const metadata = new Map([['offered_qos_profiles', offeredQos(latched)]]);
    const channel = {
      id: await mcap.registerChannel({ topic, schemaId, messageEncoding: 'cdr', metadata }),
      sequence: 0,
    };
    channels.set(`${topic} ${type}`, channel);
    return channel;
  }

  // One step at a time, even for a caller that doesn't wait. After a failure every later step fails too.
  let queue = mcap.start({ profile: 'ros2', library: LIBRARY });
  await queue;
  const enqueue = (step: () => Promise<void>): Promise<void> => (queue = queue.then(step));

  return {
    async write(topic, type, logSeconds, message, { latched = false } = {}) {
      if (!(logSeconds >= 0 && logSeconds < 2 ** 32))
        throw new InputError(`${path}: a bag cannot hold the time ${logSeconds}`);
      const data = encodeMessage(type, message);
      const { sec, nanosec } = toTime(logSeconds);
      const logTime = BigInt(sec) * 1_000_000_000n + BigInt(nanosec);
      await enqueue(async () => {
        const channel = await channelFor(topic, type, latched);
        await mcap.addMessage({
          channelId: channel.id,
          sequence: channel.sequence++,
          logTime,
          publishTime: logTime,
          data,
        });
      });
    },
    finish: () =>
      enqueue(async () => {
        await mcap.end();
        file.finish();
      }),
    async abort() {
      await Promise.allSettled([queue]);
      file.abort();
    },
  };
}
