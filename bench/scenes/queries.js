import { join } from 'node:path';
import { openBag } from '../../dist/formats/bag/bag.js';
import { readTum } from '../../dist/formats/tum.js';
import { decodeLidar } from '../../dist/nodes/lidar-message.js';

/** The single scans of a public case, as `{ scan, truth }`. `type` is that of its LiDAR's messages. */
export async function readQueries(folder, type) {
  const truths = await readTum(join(folder, 'queries.tum'));
  const bag = await openBag(join(folder, 'queries.mcap'), { log: console });
  const topics = bag.topics.filter((topic) => topic.type.endsWith(type)).map(({ name }) => name);
  const queries = [];
  for await (const { message } of bag.messages(topics)) {
    const scan = { points: decodeLidar(message).points, sensorPosition: [0, 0, 0] };
    queries.push({ scan, truth: truths[queries.length].pose });
  }
  await bag.close();
  return queries;
}
