// Builds or refreshes a map from a bag: a replay to gather key scans, and then a survey of them.
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../../errors.js';
import { naming } from '../../formats/files.js';
import { VANISHED } from '../../localizer/belief/parameters.js';
import type { MapSource } from '../../map/map-source.js';
import type { Changes } from '../../mapping/changes.js';
import { emptyMap, passesFor, refresh } from '../../mapping/refresh.js';
import { findMisclosure, longestUnbroken, type Misclosure } from '../../mapping/revisits.js';
import type { Agreement } from '../../mapping/survey/evidence.js';
import type { View } from '../../mapping/view.js';
import type { PreparedMap } from '../../matching/prepared-map.js';
import type { NamedBag } from '../replay/bag-topics.js';
import { replay } from '../replay/replay.js';
import type { ReplayPlan } from '../replay/replay-plan.js';
import type { PoseList } from './given-poses.js';
import { KeyScans } from './key-scans.js';
import { MappingRun, type PoseSource } from './mapping-run.js';
import { givenPoses, LOCAL_POSES, TRUSTED_POSES } from './pose-sources.js';

export interface BagMapOptions {
  readonly source: NamedBag;
  readonly plan: ReplayPlan;
  readonly kind: MapSource['kind'];
  readonly voxelMetres: number;
  readonly threads: number;
  /** The map to refresh. */
  readonly old?: { readonly path: string; readonly map: MapSource; readonly prepared: PreparedMap };
  /** For a new map. Without them it is built by local motion. */
  readonly poses?: PoseList;
  /** Runs one stage of the work, which calls `advance` about `total` times. */
  readonly stage: <Result>(
    unit: string,
    total: number,
    work: (advance: () => void) => Promise<Result>,
  ) => Promise<Result>;
}

export async function mapFromBag(options: BagMapOptions): Promise<{ map: MapSource; changes: Changes }> {
  const { source, plan, kind, voxelMetres, threads, old, poses, stage } = options;
  const planar = kind === 'grid';
  const poseSource: PoseSource = old ? TRUSTED_POSES : poses ? givenPoses(poses) : LOCAL_POSES;
  const run = new MappingRun(new KeyScans(planar, voxelMetres), poseSource);
  try {
    const scanCount = plan.lidars.reduce((sum, { count }) => sum + count, 0);
    await stage('scans', scanCount, (advance) =>
      replay({
        source,
        plan,
        threads,
        map: old?.prepared ?? { kind: 'blank', planar },
        observer: {
          scan(record) {
            run.add(record);
            advance();
          },
          event() {},
        },
      }),
    );
    if (run.keyScanCount === 0)
      throw new InputError(`${source.path}: has no usable ${planar ? 'scans' : '3D scans, which a point map needs'}`);
    if (run.isSetUpWrong)
      throw new InputError(`${source.path}: the sensors' set-up is at fault, as said above, and would spoil the map`);
    const local = poseSource === LOCAL_POSES ? await longestUnbroken(run.stretches(), options) : undefined;
    const views = (): Iterable<View> => local ?? run.views();
    let [first, count]: [View | undefined, number] = [undefined, 0];
    for (const view of views()) [first, count] = [first ?? view, count + 1];
    if (!first) throw new InputError(`${source.path}: ${whyNonePlaced(run, options)}`);
    const percentLeftOut = Math.floor(100 - (100 * count) / run.keyScanCount);
    if (percentLeftOut > 0) source.log.warn(whyLeftOut(percentLeftOut, options));

    const start = old?.map ?? emptyMap(kind, voxelMetres, first.mapFromSensor.position);
    const made = await stage('views', passesFor(kind) * count, (advance) =>
      naming(source.path, () => refresh(start, voxelMetres, () => paced(views(), advance))),
    );
    checkAgreement(made.agreement, poses ? run.misclosedShare() : 0, options);
    if (!old && made.changes.added.points.length === 0)
      throw new InputError(`${source.path}: its scans show no surface that stays in place`);
    const misclosure = local && (await findMisclosure(local, options));
    if (misclosure) source.log.warn(whyBent(misclosure));
    return made;
  } finally {
    run.close();
  }
}

/** Each sign has an innocent cause too: a crowd, a corridor that misleads local motion, or a site that has changed. */
function checkAgreement({ steady, gone }: Agreement, misclosed: number, { source, old, poses }: BagMapOptions): void {
  const percent = (share: number): string => `${Math.round(100 * share)}%`;
  const isSmeared = steady < 1 / 2;
  if (misclosed > 1 / 2) {
    const message =
      `${poses?.source}: disagrees with the scans' own motion over ${percent(misclosed)} of the run. ` +
      "The poses must be the base's, in metres and on the bag's clock, with qw last in a file.";
    if (isSmeared) throw new InputError(message);
    source.log.warn(message);
  }
  if (isSmeared) {
    source.log.warn(
      `Only ${percent(steady)} of the returns lie on surfaces that stay in place, so walls may be missing from the map. ` +
        'Poses that are off or late do this, as do a crowd, too fine a resolution, and a base that tilts.',
    );
  }
  if (old && gone > VANISHED.share) {
    source.log.warn(
      `Beams pass through ${percent(gone)} of the old surfaces in view, so the run may not be where it was placed on ` +
        `${old.path}. Look at the changes before you use the new map.`,
    );
  }
}

/** Gives signals and the progress bar a turn. */
async function* paced(views: Iterable<View>, advance: () => void): AsyncIterable<View> {
  for (const view of views) {
    yield view;
    advance();
    await setImmediate();
  }
}

function whyNonePlaced({ stamps }: MappingRun, { old, poses, plan }: BagMapOptions): string {
  const hint = plan.parameters.set_initial_pose
    ? ' and the initial pose'
    : ', or say where the run starts with --initial-pose';
  if (old) return `was never localized on ${old.path}; check the map${hint}`;
  return `no pose of ${poses?.source} falls among its scans, from ${stamps.first.toFixed(2)} to ${stamps.last.toFixed(2)} s`;
}

function whyLeftOut(percent: number, { old, poses }: BagMapOptions): string {
  const part = `${percent}% of the run is left out`;
  if (old) return `${part}, since its pose is uncertain. A second refresh, from the new map, may reach further.`;
  if (poses) return `${part}, since ${poses.source} has no pose near it, or disagrees with the scans.`;
  return `${part}: the scans do not all follow from each other, so only the longest stretch is mapped. Give --poses.`;
}

const whyBent = ({ position: [x, y], loopMetres, metres }: Misclosure): string =>
  `The run comes back to (${x.toFixed(1)}, ${y.toFixed(1)}) after ${loopMetres.toFixed(0)} m, and disagrees with itself ` +
  `there by ${metres.toFixed(2)} m, so the map is bent. There is no loop closure here: map the site with slam_toolbox, ` +
  'or give the poses of any SLAM with --poses.';
