// Lines up a run, and another localizer's, with a reference.
import { compose, fromPlanar, IDENTITY, type Pose, toPlanar } from '../geometry/pose.js';
import { TRUSTED_CONFIDENCE } from '../localizer/types.js';
import { align, type PosePair } from './alignment.js';
import { errorOf, type PoseError } from './pose-error.js';
import { type TraceRow, usedScans } from './trace.js';
import type { Trajectory } from './trajectory.js';

const RIGHT: PoseError = { metres: 0.3, degrees: 5 };
const WRONG: PoseError = { metres: 0.5, degrees: 15 };

/** A scan for which there is a reference pose. */
export interface Moment {
  /** Its index among the scans that were used. */
  readonly scan: number;
  readonly stamp: number;
  readonly seconds: number;
  readonly confidence: number;
  readonly reference: Pose;
  readonly estimate?: Pose;
}

export interface Comparison {
  readonly source: string;
  readonly pairing: 'nearest' | 'interpolated';
  /** Whether the poses were laid flat, so that only x, y and yaw count. */
  readonly planar: boolean;
  /** Absent unless alignment was asked for and there was a pose to align. */
  readonly mapFromReference?: Pose;
  /** With the reference in the map's frame. */
  readonly moments: readonly Moment[];
  /** The same scans, with the other localizer's estimates. */
  readonly otherMoments?: readonly Moment[];
}

export const hasEstimate = (moment: Moment): moment is Moment & PosePair => moment.estimate !== undefined;

function isWithin(pair: PosePair, limit: PoseError): boolean {
  const { metres, degrees } = errorOf(pair);
  return metres <= limit.metres && degrees <= limit.degrees;
}

export const isRight = (pair: PosePair): boolean => isWithin(pair, RIGHT);
export const isWrong = (pair: PosePair): boolean => !isWithin(pair, WRONG);
export const isTrustedButWrong = (moment: Moment): boolean =>
  moment.confidence >= TRUSTED_CONFIDENCE && hasEstimate(moment) && isWrong(moment);

const momentOf = ({ stamp, seconds, confidence, pose }: TraceRow, scan: number, reference: Pose): Moment => ({
  scan,
  stamp,
  seconds,
  confidence,
  reference,
  estimate: pose,
});

/** As evo pairs them. Of several scans near one reference pose, the nearest gets it. */
function pairNearest(rows: Iterable<TraceRow>, reference: Trajectory): Moment[] {
  const moments: Moment[] = [];
  let last = { stamp: NaN, gap: 0 };
  for (const [scan, row] of usedScans(rows)) {
    const nearest = reference.nearest(row.stamp);
    if (!nearest) continue;
    const gap = Math.abs(nearest.stamp - row.stamp);
    if (nearest.stamp === last.stamp) {
      if (gap >= last.gap) continue;
      moments.pop();
    }
    moments.push(momentOf(row, scan, nearest.pose));
    last = { stamp: nearest.stamp, gap };
  }
  return moments;
}

function pairInterpolated(rows: Iterable<TraceRow>, reference: Trajectory): Moment[] {
  const moments: Moment[] = [];
  for (const [scan, row] of usedScans(rows)) {
    const pose = reference.poseAt(row.stamp);
    if (pose) moments.push(momentOf(row, scan, pose));
  }
  return moments;
}

/** A reference on a beat of its own seldom comes near a scan's stamp, and is then interpolated. */
function pair(rows: Iterable<TraceRow>, reference: Trajectory): Pick<Comparison, 'pairing' | 'moments'> {
  const nearest = pairNearest(rows, reference);
  const interpolated = 2 * nearest.length < reference.length ? pairInterpolated(rows, reference) : [];
  return 2 * nearest.length < interpolated.length
    ? { pairing: 'interpolated', moments: interpolated }
    : { pairing: 'nearest', moments: nearest };
}

function aligned(moments: readonly Moment[]): Pick<Comparison, 'mapFromReference' | 'moments'> {
  const pairs = moments.filter(hasEstimate);
  const mapFromReference = pairs.length > 0 ? align(pairs) : undefined;
  const move = (reference: Pose): Pose => compose(mapFromReference ?? IDENTITY, reference);
  return { mapFromReference, moments: moments.map((moment) => ({ ...moment, reference: move(moment.reference) })) };
}

const flattened = (pose: Pose): Pose => fromPlanar(toPlanar(pose));

const flattenedMoment = (moment: Moment): Moment => ({
  ...moment,
  reference: flattened(moment.reference),
  estimate: moment.estimate && flattened(moment.estimate),
});

export interface CompareOptions {
  readonly reference: Trajectory;
  readonly other?: Trajectory;
  /** Each localizer gets the alignment that suits it best. */
  readonly align?: boolean;
  /** A grid says nothing of height or tilt. */
  readonly planar?: boolean;
}

export function compare(rows: Iterable<TraceRow>, options: CompareOptions): Comparison {
  const { reference, other, align, planar = false } = options;
  // Aligned first, since the reference's own z need not point up.
  function inMap(paired: readonly Moment[]): Pick<Comparison, 'mapFromReference' | 'moments'> {
    const placed = align ? aligned(paired) : { moments: paired };
    return planar ? { ...placed, moments: placed.moments.map(flattenedMoment) } : placed;
  }
  const { pairing, moments } = pair(rows, reference);
  const otherMoments = other && moments.map((moment) => ({ ...moment, estimate: other.poseAt(moment.stamp) }));
  return {
    source: reference.source,
    pairing,
    planar,
    ...inMap(moments),
    otherMoments: otherMoments && inMap(otherMoments).moments,
  };
}
