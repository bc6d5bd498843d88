// The scans that the report can show. All wait on disk, since which of them matter is known only after the run.
import { transformPoints } from '../../geometry/cloud.js';
import { fromRollPitchYaw, IDENTITY, toPlanar, toRollPitchYaw } from '../../geometry/pose.js';
import type { PlanarPose, Pose } from '../../geometry/pose.js';
import type { ScanRecord } from '../../nodes/localizer/localizer-ports.js';
import { Spool } from '../../runtime/spool.js';
import { hasEstimate, type Moment } from '../comparison.js';
import type { Frame, ReportData } from '../page/data.js';
import { errorOf } from '../pose-error.js';
import { pointsInBase, spreadIndex } from '../scan-points.js';
import { type Landmark, nearScans } from './near-scans.js';
import { rounded, type Run } from './series.js';
import { worstMoments } from './worst-errors.js';

const MAX_POINTS = { planar: 720, spatial: 3000 };
/** The points kept of a scan are halved for each so many bytes on disk, down to the least. */
const SPOOL = { halvingBytes: 256 << 20, leastPoints: 100 };
/** In bytes of the report. The scans near landmarks can always have their share. */
const BUDGET = { all: 6_500_000, near: 3_500_000 };
/** Of a point on disk and in the report, and of what a frame gains after the run. */
const BYTES = { storedPoint: 4, point: 16 / 3, added: 130 };
const PEAKS = 10;

function fromAbove(pose: Pose): PlanarPose {
  const { x, y, yaw } = toPlanar(pose);
  return { x: rounded(x), y: rounded(y), yaw: rounded(yaw, 4) };
}

/** As a Frame holds them. */
function packed(pointsInBase: Float32Array, mapFromBase: Pose): Uint8Array {
  const [roll, pitch] = toRollPitchYaw(mapFromBase.orientation);
  const points = transformPoints({ ...IDENTITY, orientation: fromRollPitchYaw(roll, pitch, 0) }, pointsInBase);
  const centimetres = new Int16Array((2 * points.length) / 3);
  let count = 0;
  for (let i = 0; i < points.length; i += 3) {
    const x = Math.round(100 * points[i]);
    const y = Math.round(100 * points[i + 1]);
    if (!(Math.max(Math.abs(x), Math.abs(y)) < 2 ** 15)) continue;
    centimetres[count++] = x;
    centimetres[count++] = y;
  }
  return new Uint8Array(centimetres.buffer, 0, 2 * count);
}

function peaksOf({ comparison }: Run): Landmark[] {
  const both = [comparison?.moments ?? [], comparison?.otherMoments ?? []];
  return both.flatMap((moments) => worstMoments(moments, 'metres', PEAKS)).map(({ scan }) => ({ scan, kind: 'peak' }));
}

const metresAt = (moment?: Moment): number | undefined =>
  moment && hasEstimate(moment) ? errorOf(moment).metres : undefined;

export class FrameStore {
  private readonly spool = new Spool();
  /** In the spool: where each scan's JSON starts, then its points, and last the end. */
  private readonly offsets = [0];

  /** Of the scans that were used. */
  get length(): number {
    return (this.offsets.length - 1) / 2;
  }

  add({ stamp, estimate, hypotheses, sweep }: ScanRecord, seconds: number): void {
    if (!sweep) return;
    const { state, confidence, motion, fit } = estimate;
    const places = hypotheses();
    const frame: Omit<Frame, 'points'> = {
      scan: this.length,
      stamp,
      seconds: rounded(seconds),
      state,
      confidence,
      fit: fit && rounded(fit.onSurface),
      pose: motion && fromAbove(motion.mapFromBase),
      hypotheses: places.map(fromAbove),
    };
    const halvings = Math.floor(this.spool.size / SPOOL.halvingBytes);
    const most = Math.floor((sweep.planar ? MAX_POINTS.planar : MAX_POINTS.spatial) / 2 ** halvings);
    const points = pointsInBase(sweep, motion, Math.max(SPOOL.leastPoints, most));
    for (const piece of [
      Buffer.from(JSON.stringify(frame)),
      packed(points, motion?.mapFromBase ?? places.at(0) ?? IDENTITY),
    ]) {
      this.spool.add(piece);
      this.offsets.push(this.spool.size);
    }
  }

  /** Every scan near an event or a peak of the error, and of the others as many as the budget holds. */
  finish(run: Run, events: readonly Landmark[]): Pick<ReportData, 'frames' | 'thinning'> {
    const moments = new Map(run.comparison?.moments.map((moment) => [moment.scan, moment]));
    const near = nearScans(run.trace, [...events, ...peaksOf(run)]);
    const far = Array.from({ length: this.length }, (_, scan) => scan).filter((scan) => !near.has(scan));
    const nearBytes = Math.min(this.bytesOf([...near]), Math.max(BUDGET.near, BUDGET.all - this.bytesOf(far)));
    const stride = Math.max(1, Math.ceil(this.bytesOf(far) / Math.max(1, BUDGET.all - nearBytes)));
    // The worst of each stretch, as the error chart shows it.
    const badness = (scan: number): number => metresAt(moments.get(scan)) ?? -1;
    const sampled = Array.from({ length: Math.ceil(far.length / stride) }, (_, i) =>
      far.slice(i * stride, (i + 1) * stride).reduce((worst, scan) => (badness(scan) > badness(worst) ? scan : worst)),
    );
    const kept = [...this.read([...near], nearBytes), ...this.read(sampled, BUDGET.all - nearBytes)];
    const frames = kept.map((frame): Frame => {
      const [moment, otherPose] = [moments.get(frame.scan), run.other?.poseAt(frame.stamp)];
      return {
        ...frame,
        reference: moment && fromAbove(moment.reference),
        other: otherPose && fromAbove(otherPose),
        errorMetres: metresAt(moment),
      };
    });
    return { frames: frames.sort((a, b) => a.scan - b.scan), thinning: { scans: this.length, stride } };
  }

  close(): void {
    this.spool.close();
  }

  private bytesOf(scans: readonly number[], pointShare = 1): number {
    return scans.reduce((sum, scan) => {
      const [start, middle, end] = this.offsets.slice(2 * scan, 2 * scan + 3);
      return (
        sum + middle - start + BYTES.added + Math.ceil((pointShare * BYTES.point * (end - middle)) / BYTES.storedPoint)
      );
    }, 0);
  }

  /** To fit `maxBytes`, each scan gives up the same share of its points. */
  private read(scans: readonly number[], maxBytes: number): Frame[] {
    const [bare, whole] = [this.bytesOf(scans, 0), this.bytesOf(scans)];
    const share = whole <= maxBytes ? 1 : Math.max(0, maxBytes - bare) / (whole - bare);
    return scans.map((scan) => {
      const [start, middle, end] = this.offsets.slice(2 * scan, 2 * scan + 3);
      const frame = JSON.parse(Buffer.from(this.spool.read(start, middle)).toString()) as Omit<Frame, 'points'>;
      const all = new Uint32Array(this.spool.read(middle, end).buffer);
      const some = new Uint32Array(Math.ceil(share * all.length));
      some.forEach((_, i) => (some[i] = all[spreadIndex(i, some.length, all.length)]));
      return { ...frame, points: Buffer.from(some.buffer).toString('base64') };
    });
  }
}
