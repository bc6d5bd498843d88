// Reads a recording as a stream: rosbag2 (MCAP or SQLite; a file, a folder or its metadata.yaml) or a ROS 1 bag.
import { InputError } from '../../errors.js';
import type { Log } from '../../log.js';
import { type Decoder, decoderOf, type Encoding, pointCounterOf } from '../cdr.js';
import { causeOf, fileError, quote } from '../files.js';
import { MAX_SCAN_POINTS, oversizedScanText } from '../limits.js';
import { findBagFiles } from './bag-files.js';
import { decompressMessage, isZstd } from './compression.js';
import { openStorage } from './open-storage.js';
import { type Channel, type Defer, OverLimitError, type Storage, type StoredMessage } from './storage.js';
import { inTimeOrder } from './time-order.js';

export interface BagTopic {
  readonly name: string;
  /** As `package/msg/Name`, in ROS 1 bags too. */
  readonly type: string;
  readonly count: number;
}

export interface BagMessage {
  readonly topic: string;
  readonly type: string;
  readonly logSeconds: number;
  /** Shaped as `Messages[type]`. It shares no memory with other messages. */
  readonly message: unknown;
}

export interface Bag {
  readonly topics: BagTopic[];
  /** Every file that is read, metadata.yaml last. */
  readonly files: string[];
  /** A line for each way in which messages are lost, such as a file that is cut off. Reading may add more. */
  readonly flaws: readonly string[];
  /** In order of log time. Each call starts from the beginning, and several may be under way at once. */
  messages(topicNames: Iterable<string>): AsyncIterable<BagMessage>;
  close(): Promise<void>;
}

interface Part extends Storage {
  readonly path: string;
}

type NoteFlaw = (flaw: string, response: string) => void;

/** What is cut off or damaged is left out, with a warning. A bag with nothing whole is an InputError. */
export async function openBag(path: string, { log }: { log: Pick<Log, 'warn'> }): Promise<Bag> {
  const closers: (() => void)[] = [];
  const close = (): Promise<void> => {
    for (const closer of closers.splice(0).reverse()) closer();
    return Promise.resolve();
  };
  try {
    // Held back until the bag has opened, so that a refusal is the only line.
    const warnings: string[] = [];
    const { parts: paths, metadata, missing } = await findBagFiles(path, { warn: (line) => warnings.push(line) });
    const flaws: string[] = [];
    const notingBy =
      (warn: (line: string) => void): NoteFlaw =>
      (flaw, response) => {
        if (flaws.includes(flaw)) return;
        flaws.push(flaw);
        warn(`${flaw}; ${response}`);
      };
    if (missing) notingBy((line) => warnings.unshift(line))(missing, 'reading those that are there');
    const note = notingBy((line) => warnings.push(line));
    const parts = await openParts(paths, (closer) => closers.push(closer), note);
    for (const line of warnings) log.warn(line);
    const noteAloud = notingBy((line) => log.warn(line));
    return {
      topics: topicsOf(parts),
      files: metadata ? [...paths, metadata] : paths,
      flaws,
      messages: (topicNames) => readMessages(path, parts, new Set(topicNames), noteAloud),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

async function openParts(paths: string[], defer: Defer, note: NoteFlaw): Promise<Part[]> {
  const parts: Part[] = [];
  const failures: InputError[] = [];
  for (const path of paths) {
    try {
      const storage = await openStorage(path, defer);
      const count = storage.channels.reduce((sum, channel) => sum + channel.count, 0);
      if (storage.flaw && count === 0) throw new InputError(`${storage.flaw}, and holds no whole message`);
      if (storage.flaw) note(`${path}: ${storage.flaw}`, `reading the ${count} messages that are whole`);
      parts.push({ ...storage, path });
    } catch (error) {
      if (error instanceof OverLimitError) throw fileError(path, error);
      failures.push(fileError(path, error));
    }
  }
  if (parts.length === 0) throw failures[0];
  for (const { message } of failures) note(message, "reading the bag's other files");
  return parts;
}

function topicsOf(parts: Part[]): BagTopic[] {
  const topics = new Map<string, BagTopic>();
  for (const { topic, type, count } of parts.flatMap(({ channels }) => channels)) {
    const key = `${topic} ${type}`;
    topics.set(key, { name: topic, type, count: count + (topics.get(key)?.count ?? 0) });
  }
  return [...topics.values()];
}

/** Millions of listed points take seconds to decode, so they are counted first. */
function boundedDecoder(topic: string, type: string, encoding: Encoding): Decoder {
  const [decode, countPoints] = [decoderOf(type, encoding), pointCounterOf(type, encoding)];
  if (!countPoints) return decode;
  return (bytes) => {
    const points = countPoints(bytes);
    // More than the bytes can hold is damage.
    if (points > MAX_SCAN_POINTS && points < bytes.length) throw new OverLimitError(oversizedScanText(topic, points));
    return decode(bytes);
  };
}

function decodersFor(parts: Part[], topicNames: Set<string>): Map<Channel, Decoder> {
  const decoders = new Map<Channel, Decoder>();
  for (const { path, channels } of parts) {
    for (const channel of channels.filter(({ topic, count }) => count > 0 && topicNames.has(topic))) {
      const { topic, type, encoding } = channel;
      try {
        if (encoding !== 'cdr' && encoding !== 'ros1') throw new InputError(`its encoding is ${quote(encoding)}`);
        decoders.set(channel, boundedDecoder(topic, type, encoding));
      } catch (error) {
        throw new InputError(`${path}: topic ${quote(topic)} cannot be read: ${causeOf(error)}`);
      }
    }
  }
  return decoders;
}

async function* readMessages(
  bagPath: string,
  parts: Part[],
  topicNames: Set<string>,
  note: NoteFlaw,
): AsyncIterable<BagMessage> {
  const decoders = decodersFor(parts, topicNames);
  const wanted = new Set(decoders.keys());
  // Until some message is whole, it is open whether damage is a warning or the end.
  const held = new Set<string>();
  const blocks = parts
    .filter(({ channels }) => channels.some((channel) => wanted.has(channel)))
    .flatMap(({ path, blocks }) =>
      blocks.map((block) => ({
        startSeconds: block.startSeconds,
        async load(): Promise<StoredMessage[]> {
          try {
            return await block.read(wanted);
          } catch (error) {
            if (error instanceof OverLimitError) throw fileError(path, error);
            held.add(`${path}: is damaged (${causeOf(error)})`);
            return [];
          }
        },
      })),
    );

  let anyWhole = false;
  const release = (): void => {
    for (const line of held) note(line, 'reading the messages that are whole');
    held.clear();
  };
  for await (const run of inTimeOrder(blocks)) {
    for (const { channel, logSeconds, bytes } of run) {
      let message: unknown;
      try {
        // The copy keeps a message from reading past its own end, or holding on to its whole chunk.
        const own = typeof bytes === 'function' ? bytes() : new Uint8Array(bytes);
        message = decoders.get(channel)?.(
          channel.encoding === 'cdr' && isZstd(own) ? await decompressMessage(own) : own,
        );
      } catch (error) {
        if (error instanceof OverLimitError) throw fileError(bagPath, error);
        held.add(`${bagPath}: topic ${quote(channel.topic)} has damaged messages`);
        continue;
      }
      anyWhole = true;
      if (held.size > 0) release();
      yield { topic: channel.topic, type: channel.type, logSeconds, message };
    }
  }
  if (!anyWhole && held.size > 0) throw new InputError([...held][0]);
  release();
}
