// Finds single scans on a map, each with no prior.
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../../errors.js';
import { CLOUD_NAME } from '../../formats/map-names.js';
import { toSeconds } from '../../formats/messages.js';
import { withoutOrigin } from '../../geometry/cloud.js';
import { compose, IDENTITY, type Pose } from '../../geometry/pose.js';
import { SingleView } from '../../localizer/belief/single-view.js';
import { DEFAULT_SETTINGS } from '../../localizer/localizer.js';
import { toScan } from '../../localizer/deskew.js';
import type { LocalizerSettings } from '../../localizer/types.js';
import type { Log } from '../../log.js';
import { decodeLidar, type LidarMessage, type LidarReturns, returnsOf } from '../../nodes/lidar-message.js';
import { frameName } from '../../nodes/tf-buffer.js';
import type { Searcher } from '../search/searcher.js';
import { robotAbove } from './bag-frames.js';
import { surveyLidars } from './bag-lidars.js';

/** Where the sensor's height is unknown, a 2D map is taken to show what is about level with it. */
const UNMOUNTED_SETTINGS: LocalizerSettings = { ...DEFAULT_SETTINGS, bandMetres: [-0.1, 0.4] };

export interface Place {
  readonly mapFromSensor: Pose;
  readonly confidence: number;
}

export interface Located {
  /** Absent for a cloud file. */
  readonly stamp?: number;
  /** Best first. Empty if nothing fits. */
  readonly places: readonly Place[];
  readonly ms: number;
}

export interface LocateOptions {
  readonly searcher: Searcher;
  readonly scanTopics?: readonly string[];
  readonly log: Log;
  /** Told how many scans an input holds. */
  readonly onCount?: (scans: number) => void;
}

/** The mount, where there is one, turns a flipped or tilted sensor upright. */
async function locateOne(
  searcher: Searcher,
  decode: () => LidarReturns,
  mount?: Pose,
): Promise<Omit<Located, 'stamp'>> {
  const startedMs = performance.now();
  const baseFromSensor = mount ?? IDENTITY;
  const settings = mount ? DEFAULT_SETTINGS : UNMOUNTED_SETTINGS;
  const [sweep, planarMap] = [{ stamp: 0, ...decode(), baseFromSensor }, searcher.matcher.planar];
  const scan = toScan(sweep, { planarMap, settings });
  const view = new SingleView(scan, planarMap || sweep.planar);
  const judged = scan.points.length === 0 ? [] : view.judge(await searcher.locate(scan, view.request));
  const places = judged.map(({ match, confidence }) => ({
    mapFromSensor: compose(match.mapFromBase, baseFromSensor),
    confidence,
  }));
  return { places, ms: performance.now() - startedMs };
}

async function* locateBag(path: string, options: LocateOptions): AsyncGenerator<Located> {
  const { searcher, scanTopics = [], log, onCount } = options;
  const { openBag } = await import('../../formats/bag/bag.js');
  const bag = await openBag(path, { log });
  try {
    const source = { bag, path, log };
    const survey = await surveyLidars(source, { names: scanTopics, planarMap: searcher.matcher.planar });
    const [{ tf }, lidars] = [survey, survey.lidars.map(({ topic }) => topic)];
    for (const reason of survey.unused) log.info(`Left out: ${reason}`);
    onCount?.(lidars.reduce((sum, { count }) => sum + count, 0));
    for await (const entry of bag.messages(lidars.map(({ name }) => name))) {
      const message = entry.message as LidarMessage;
      const stamp = toSeconds(message.header.stamp);
      const frame = frameName(message.header.frame_id);
      const { base } = robotAbove(tf, frame);
      const mount = base === frame ? undefined : tf.chain(base, frame)?.at(stamp);
      // Lets a signal through.
      await setImmediate();
      try {
        yield { stamp, ...(await locateOne(searcher, () => decodeLidar(message), mount)) };
      } catch (error) {
        throw error instanceof InputError ? new InputError(`${path}: ${entry.topic}: ${error.message}`) : error;
      }
    }
  } finally {
    await bag.close();
  }
}

/** Each scan of a bag, or the one scan of a cloud file. */
export async function* locate(path: string, options: LocateOptions): AsyncGenerator<Located> {
  if (!CLOUD_NAME.test(path)) {
    yield* locateBag(path, options);
    return;
  }
  const { readCloud } = await import('../../formats/cloud-file.js');
  const inSensor = withoutOrigin(await readCloud(path));
  yield await locateOne(options.searcher, () => returnsOf(inSensor));
}
