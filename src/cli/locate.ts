import { Command, Option } from 'commander';
import { yawOf } from '../geometry/pose.js';
import { TRUSTED_CONFIDENCE } from '../localizer/types.js';
import { SEARCH_BACKENDS } from '../matching/matcher.js';
import { loadPreparedMap } from '../runtime/maps/map-cache.js';
import { locate, type Located, type Place } from '../runtime/replay/locate.js';
import { openSearcher, type SearcherOptions } from '../runtime/search/searcher.js';
import { examples, filePath, mapOption, scanTopicOption, threadsOption } from './options.js';
import { type Progress, stderrLog as log, withProgress } from './terminal.js';

interface Options {
  readonly map: string;
  readonly json?: boolean;
  readonly threads: number;
  readonly backend: SearcherOptions['backend'];
  readonly scanTopic?: string[];
}

const placeJson = (place?: Place): object => ({
  position: place?.mapFromSensor.position ?? null,
  orientation: place?.mapFromSensor.orientation ?? null,
  confidence: place?.confidence ?? 0,
});

function jsonLine(input: string, { stamp, places, ms }: Located): string {
  const alternatives = places.slice(1).map(placeJson);
  return JSON.stringify({ stamp: stamp ?? null, ...placeJson(places.at(0)), ms: +ms.toFixed(4), alternatives, input });
}

function textLine(input: string, { stamp, places, ms }: Located): string {
  const label = stamp?.toFixed(3) ?? input;
  if (places.length === 0) return `${label}  nothing fits  ${ms.toFixed(1)} ms`;
  const [{ mapFromSensor, confidence }] = places;
  const [x, y, z] = mapFromSensor.position.map((metres) => metres.toFixed(3));
  const pose = `x ${x}  y ${y}  z ${z}  yaw ${yawOf(mapFromSensor.orientation).toFixed(3)}`;
  const rivals = places.length > 1 ? `, best of ${places.length} places` : '';
  const verdict = `${confidence >= TRUSTED_CONFIDENCE ? 'trusted' : 'not trusted'}${rivals}`;
  return `${label}  ${pose}  confidence ${confidence} (${verdict})  ${ms.toFixed(1)} ms`;
}

async function run(inputs: string[], { map, json, threads, backend, scanTopic }: Options): Promise<void> {
  const searcher = await openSearcher(await loadPreparedMap(map, { log }), { threads, backend, log });
  const print = async (progress?: Progress): Promise<void> => {
    const onCount = (count: number): void => progress?.setTotal(count);
    for (const input of inputs) {
      for await (const located of locate(input, { searcher, scanTopics: scanTopic, log, onCount })) {
        process.stdout.write(`${(json ? jsonLine : textLine)(input, located)}\n`);
        progress?.advance();
      }
    }
  };
  try {
    // On a terminal, the results are their own progress.
    await (process.stdout.isTTY ? print() : withProgress('scans', inputs.length, print));
  } finally {
    await searcher.close();
  }
}

export const command = new Command('locate')
  .summary('find single scans on a map, with no prior')
  .description("Finds each scan on its own, and prints the sensor's pose in the map, in metres and radians.")
  .argument('<input...>', 'bags, or PCD or PLY files of one scan each', (text, earlier: string[] = []) => [
    ...earlier,
    filePath(text),
  ])
  .addOption(mapOption())
  .option('--json', 'print a line of JSON for each scan')
  .addOption(scanTopicOption())
  .addOption(threadsOption())
  .addOption(
    new Option('--backend <backend>', 'where a point map is searched').choices(SEARCH_BACKENDS).default('auto'),
  )
  .addHelpText('after', examples('locate scans.mcap --map office.yaml', 'locate a.pcd b.pcd --map town.pcd --json'))
  .action(run);
