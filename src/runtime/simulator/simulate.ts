// Records the simulator node into a bag, and its true poses into a TUM file.
import { createBag } from '../../formats/bag/mcap-writer.js';
import { fromPoseMessage } from '../../formats/conversions.js';
import { toSeconds } from '../../formats/messages.js';
import { tumLine } from '../../formats/tum.js';
import { AtomicFile } from '../../formats/writing.js';
import type { Log } from '../../log.js';
import { DEFAULT_QOS } from '../../nodes/bus.js';
import type { LocalNetwork } from '../local-bus.js';
import type { Simulator } from './open-simulator.js';
import { runFor } from './simulated-time.js';

export interface SimulateOptions {
  /** Its clock is at 0, and paces the simulator. */
  readonly network: LocalNetwork;
  readonly simulator: Simulator;
  readonly seconds: number;
  readonly bagPath: string;
  readonly truthPath: string;
  readonly log: Log;
  readonly onSweep: () => void;
}

/** Writes both files, or neither. */
export async function recordSimulation(options: SimulateOptions): Promise<void> {
  const { network, simulator, seconds, log } = options;
  const bag = await createBag(options.bagPath);
  let truth: AtomicFile | undefined;
  try {
    truth = new AtomicFile(options.truthPath);
    const bus = network.createBus({ name: 'recorder', log });
    const writes: Promise<void>[] = [];
    const lines: string[] = [];
    for (const [topic, type] of Object.entries(simulator.node.topics)) {
      const latched = topic === 'tf_static';
      bus.subscribe(topic, type, DEFAULT_QOS, (message) => {
        writes.push(bag.write(`/${topic}`, type, simulator.firstStamp + network.now, message, { latched }));
      });
    }
    bus.subscribe('ground_truth', 'geometry_msgs/msg/PoseStamped', DEFAULT_QOS, ({ header, pose }) => {
      lines.push(`${tumLine({ stamp: toSeconds(header.stamp), pose: fromPoseMessage(pose) })}\n`);
    });
    bus.subscribe(simulator.scanTopic, simulator.node.topics[simulator.scanTopic], DEFAULT_QOS, options.onSweep);

    simulator.node.activate();
    await runFor(network, seconds, async () => {
      await Promise.all(writes.splice(0));
      truth?.write(lines.splice(0).join(''));
    });
    await bag.finish();
    truth.finish();
  } finally {
    truth?.abort();
    await bag.abort();
  }
}
