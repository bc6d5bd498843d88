// Bags of the flat's robot.
import { join } from 'node:path';
import { createBag } from '../../dist/formats/bag/mcap-writer.js';
import { scratchFolder } from './environment.js';

export const [SCAN, TF] = ['sensor_msgs/msg/LaserScan', 'tf2_msgs/msg/TFMessage'];
export const START = 50;
export const LOG_START = 1.7e9;

/** `messagesAt(t, stamp)` lists [topic, type, message] for each tenth of a second. */
export async function bagOf(messagesAt, steps = 20) {
  const path = join(scratchFolder(), 'my run.mcap');
  const bag = await createBag(path);
  for (let step = 0; step < steps; step++) {
    for (const [topic, type, message] of messagesAt(step / 10, START + step / 10))
      await bag.write(topic, type, LOG_START + step / 10, message);
  }
  await bag.finish();
  return path;
}
