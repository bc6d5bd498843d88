import { writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { tumLine } from '../formats/tum.js';
import { metresBetween, type StampedPose } from '../geometry/pose.js';
import { openDemo } from '../runtime/demo.js';
import { FIRST_STAMP } from '../runtime/open-simulator.js';
import { writingTo } from '../runtime/output-folder.js';
import { poseFiles } from '../runtime/pose-files.js';
import { record, type Recorder, type RecorderFactory } from '../runtime/recording.js';
import { examples, threadsOption } from './options.js';
import { stderrLog as log, withProgress } from './terminal.js';

interface Options {
  readonly out: string;
  readonly '3d'?: boolean;
  readonly threads: number;
}

const SCANS_PER_SECOND = 10;
/** A pose this near the truth is the right place. */
const RIGHT_METRES = 0.3;

const referenceFile =
  (truths: readonly StampedPose[]): RecorderFactory =>
  (folder) => {
    const path = folder.stage('reference.tum');
    const text = (): string => truths.map((truth) => `${tumLine(truth)}\n`).join('');
    return { finish: () => writingTo(folder.path, () => writeFileSync(path, text())) };
  };

/** Tells the run in a few lines, judged by the true poses. */
class Story implements Recorder {
  private readonly lines: string[] = [];
  private readonly trustedErrors: number[] = [];
  private scans = 0;
  private lostSince?: number;

  constructor(private readonly truths: readonly StampedPose[]) {
    this.lose(FIRST_STAMP, 'Started with no pose');
  }

  lose(stamp: number, how: string): void {
    this.tell(stamp, how);
    this.lostSince = stamp;
  }

  scan: Recorder['scan'] = ({ stamp, estimate: { state, confidence, motion } }) => {
    this.scans++;
    const truth = this.truths.findLast((candidate) => candidate.stamp <= stamp + 1e-6);
    if (state !== 'tracking' || !motion || !truth) return;
    const metres = metresBetween(motion.mapFromBase, truth.pose);
    this.trustedErrors.push(metres);
    if (this.lostSince === undefined || stamp < this.lostSince - 1e-6 || metres > RIGHT_METRES) return;
    this.tell(stamp, `Found, ${centimetres(metres)} from the truth, with confidence ${confidence}`);
    this.lostSince = undefined;
  };

  toString(): string {
    const errors = this.trustedErrors.toSorted((a, b) => a - b);
    const accuracy = errors.length > 0 ? `, with a median error of ${centimetres(errors[errors.length >> 1])}` : '';
    return [...this.lines, `Trusted ${errors.length} of ${this.scans} scans${accuracy}.`].join('\n');
  }

  private tell(stamp: number, what: string): void {
    this.lines.push(`${(stamp - FIRST_STAMP).toFixed(1).padStart(5)} s  ${what}`);
  }
}

const centimetres = (metres: number): string => `${(100 * metres).toFixed(1)} cm`;

async function run({ out, '3d': spatial = false, threads }: Options): Promise<void> {
  const seconds = spatial ? 20 : 80;
  const truths: StampedPose[] = [];
  const story = new Story(truths);
  const demo = await openDemo({ spatial, threads, log });
  try {
    await withProgress('scans', seconds * SCANS_PER_SECOND, (progress) => {
      const recorders = [poseFiles, referenceFile(truths), () => story, () => ({ scan: () => progress.advance() })];
      return record({ folder: out, recorders }, (observer) =>
        demo.run({
          observer,
          seconds,
          kidnapEverySeconds: seconds / 2,
          onTruth: (truth) => truths.push(truth),
          onKidnap: (stamp, metres) =>
            story.lose(stamp, `Kidnapped: carried ${metres.toFixed(0)} m, unknown to the wheels and the IMU`),
        }),
      );
    });
  } finally {
    await demo.close();
  }
  console.log(`${story.toString()}\nThe results are in ${out}.`);
}

export const command = new Command('demo')
  .summary('find and follow a simulated robot')
  .description('Runs the simulator and the localizer together in the bundled warehouse, with a kidnapping on the way.')
  .option('--out <dir>', 'the folder for the results', 'out/demo')
  .option('--3d', 'a 3D LiDAR on a point map')
  .addOption(threadsOption())
  .addHelpText('after', examples('demo', 'demo --3d --out out/demo-3d'))
  .action(run);
