// The scans that the report's slider can show: as many as a fixed budget holds, however long the run.
import { transformPoints } from '../../geometry/cloud.js';
import { compose, fromRollPitchYaw, IDENTITY, metresBetween, toPlanar, toRollPitchYaw } from '../../geometry/pose.js';
import type { PlanarPose, Pose } from '../../geometry/pose.js';
import type { Sweep } from '../../localizer/types.js';
import type { ScanRecord } from '../../nodes/localizer/localizer-ports.js';
import type { Frame } from '../page/data.js';
import { pointsInBase } from '../scan-points.js';
import { EvenSample } from './even-sample.js';
import { rounded, type Run } from './series.js';

const MAX_POINTS = { planar: 720, spatial: 3000 };
/** In bytes of the report. */
const BUDGET = { routine: 4_500_000, untrusted: 1_000_000, atEvents: 1_000_000 };
const BYTES = { frame: 320, hypothesis: 50 };

interface Kept {
  readonly frame: Frame;
  readonly mapFromBase?: Pose;
}

const bytesOf = ({ frame }: Kept): number =>
  BYTES.frame + BYTES.hypothesis * frame.hypotheses.length + frame.points.length;

function fromAbove(pose: Pose): PlanarPose {
  const { x, y, yaw } = toPlanar(pose);
  return { x: rounded(x), y: rounded(y), yaw: rounded(yaw, 4) };
}

function keep({ stamp, estimate, ms, hypotheses }: ScanRecord, sweep: Sweep, seconds: number): Kept {
  const { state, confidence, motion, fit } = estimate;
  const places = hypotheses();
  const [roll, pitch] = toRollPitchYaw((motion?.mapFromBase ?? places.at(0) ?? IDENTITY).orientation);
  const points = pointsInBase(sweep, motion, sweep.planar ? MAX_POINTS.planar : MAX_POINTS.spatial);
  transformPoints({ ...IDENTITY, orientation: fromRollPitchYaw(roll, pitch, 0) }, points, points);
  const bytes = Buffer.allocUnsafe((4 * points.length) / 3);
  let size = 0;
  for (let i = 0; i < points.length; i += 3) {
    const [x, y] = [Math.round(100 * points[i]), Math.round(100 * points[i + 1])];
    if (Math.max(Math.abs(x), Math.abs(y)) < 2 ** 15) size = bytes.writeInt16LE(y, bytes.writeInt16LE(x, size));
  }
  const frame: Frame = {
    stamp,
    seconds: rounded(seconds),
    state,
    confidence,
    fit: fit && rounded(fit.onSurface),
    ms: rounded(ms),
    pose: motion && fromAbove(motion.mapFromBase),
    hypotheses: places.map(fromAbove),
    points: bytes.toString('base64', 0, size),
  };
  return { frame, mapFromBase: motion?.mapFromBase };
}

export class FrameStore {
  private readonly routine = new EvenSample(BUDGET.routine, bytesOf);
  private readonly untrusted = new EvenSample(BUDGET.untrusted, bytesOf);
  private readonly atEvents = new EvenSample(BUDGET.atEvents, bytesOf);

  /** The rare scans have budgets of their own, since they are the ones that people look for. */
  offer(record: ScanRecord, seconds: number, atEvent: boolean): void {
    const { sweep, estimate } = record;
    if (!sweep) return;
    let kept: Kept | undefined;
    const make = (): Kept => (kept ??= keep(record, sweep, seconds));
    this.routine.offer(make);
    if (estimate.state !== 'tracking') this.untrusted.offer(make);
    if (atEvent) this.atEvents.offer(make);
  }

  finish({ reference, comparison, other }: Run): Frame[] {
    const all = new Set([...this.routine.kept, ...this.untrusted.kept, ...this.atEvents.kept]);
    const frames = [...all].map(({ frame, mapFromBase }): Frame => {
      const [given, otherPose] = [reference?.poseAt(frame.stamp), other?.poseAt(frame.stamp)];
      const truth = given && compose(comparison?.mapFromReference ?? IDENTITY, given);
      return {
        ...frame,
        reference: truth && fromAbove(truth),
        other: otherPose && fromAbove(otherPose),
        errorMetres: truth && mapFromBase && rounded(metresBetween(truth, mapFromBase), 4),
      };
    });
    return frames.sort((a, b) => a.seconds - b.seconds);
  }
}
