import { writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { Evaluation } from '../evaluation/evaluation.js';
import { mcapFile, noMcapFile } from '../evaluation/mcap-file.js';
import { length } from '../evaluation/page/units.js';
import { Trajectory } from '../evaluation/trajectory.js';
import { summaryOf } from '../evaluation/verdict.js';
import { tumLine } from '../formats/tum.js';
import { writingTo } from '../formats/writing.js';
import { metresBetween } from '../geometry/pose.js';
import type { MapSource } from '../map/map-source.js';
import { poseFiles } from '../runtime/recording/pose-files.js';
import { record, type Recorder, type RecorderFactory } from '../runtime/recording/recording.js';
import { openDemo } from '../runtime/simulator/demo.js';
import { FIRST_STAMP } from '../runtime/simulator/open-simulator.js';
import { examples, filePath, mcapOption, threadsOption } from './options.js';
import { stderrLog as log, withProgress } from './terminal.js';

interface Options {
  readonly out: string;
  readonly '3d'?: boolean;
  readonly mcap?: boolean;
  readonly threads: number;
}

const SCANS_PER_SECOND = 10;
/** A pose this near the truth is the right place. */
const RIGHT_METRES = 0.3;
const FRAMES = { global_frame_id: 'map', base_frame_id: 'base_link' };

const referenceFile =
  (truths: Trajectory): RecorderFactory =>
  (folder) => {
    const path = folder.stage('reference.tum');
    const text = (): string => Array.from(truths, (truth) => `${tumLine(truth)}\n`).join('');
    return { finish: () => writingTo(folder.path, () => writeFileSync(path, text())) };
  };

/** Tells the run in a few lines, judged by the true poses. */
class Story implements Recorder {
  readonly lines: string[] = [];
  private lostSince?: number;

  constructor(private readonly truths: Trajectory) {
    this.lose(FIRST_STAMP, 'Started with no pose');
  }

  lose(stamp: number, how: string): void {
    this.tell(stamp, how);
    this.lostSince = stamp;
  }

  scan: Recorder['scan'] = ({ stamp, estimate: { state, confidence, motion } }) => {
    if (this.lostSince === undefined || stamp < this.lostSince - 1e-6 || state !== 'tracking') return;
    const truth = this.truths.poseAt(stamp);
    const metres = motion && truth ? metresBetween(motion.mapFromBase, truth) : Infinity;
    if (metres > RIGHT_METRES) return;
    this.tell(stamp, `Found, ${length(metres)} from the truth, with confidence ${confidence}`);
    this.lostSince = undefined;
  };

  private tell(stamp: number, what: string): void {
    this.lines.push(`${(stamp - FIRST_STAMP).toFixed(1).padStart(5)} s  ${what}`);
  }
}

async function run({ out, '3d': spatial = false, mcap, threads }: Options): Promise<void> {
  const seconds = spatial ? 20 : 80;
  const truths = new Trajectory('the true poses');
  const story = new Story(truths);
  const demo = await openDemo({ spatial, threads, log });
  const mapSource = (): Promise<MapSource> => Promise.resolve(demo.map);
  const details = `A simulated robot with a ${spatial ? '3D' : '2D'} LiDAR starts with no pose, and is kidnapped half way.`;
  const evaluation = new Evaluation({
    title: 'Warehouse demo',
    details,
    mapSource,
    poses: { reference: truths },
    health: { frame: FRAMES.base_frame_id },
  });
  const recorders = [poseFiles(), referenceFile(truths), evaluation.recorder, () => story];
  recorders.push(mcap ? mcapFile(mapSource, FRAMES) : noMcapFile);
  const onKidnap = (stamp: number, metres: number): void => {
    const how = `${metres.toFixed(0)} m, unknown to the wheels and the IMU`;
    story.lose(stamp, `Kidnapped: carried ${how}`);
    evaluation.note(stamp, 'kidnapped', `Carried ${how}.`);
  };
  try {
    await withProgress('scans', seconds * SCANS_PER_SECOND, (progress) =>
      record({ folder: out, recorders: [...recorders, () => ({ scan: () => progress.advance() })] }, (observer) =>
        demo.run({
          observer,
          seconds,
          kidnapEverySeconds: seconds / 2,
          onTruth: (truth) => truths.add(truth),
          onKidnap,
        }),
      ),
    );
  } finally {
    await demo.close();
  }
  console.log(
    [...story.lines, ...summaryOf(evaluation.metrics), `The results are in ${out}: open report.html.`].join('\n'),
  );
}

export const command = new Command('demo')
  .summary('find and follow a simulated robot')
  .description('Runs the simulator and the localizer together in the bundled warehouse, with a kidnapping on the way.')
  .option('--out <dir>', 'the folder for the results', filePath, 'out/demo')
  .option('--3d', 'a 3D LiDAR on a point map')
  .addOption(mcapOption())
  .addOption(threadsOption())
  .addHelpText('after', examples('demo', 'demo --3d --out out/demo-3d'))
  .action(run);
