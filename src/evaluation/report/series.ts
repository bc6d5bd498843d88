// The report's charts and paths. A long run is cut into stretches that each keep their worst value, so no spike is lost.
import { IDENTITY, metresBetween, norm, subtract, transformPoint, type Vec3 } from '../../geometry/pose.js';
import type { Comparison, Moment } from '../comparison.js';
import type { ErrorSeries, PathPoint, ReportData, Timeline } from '../page/data.js';
import { type Trace, type TraceRow, usedScans } from '../trace.js';
import type { Trajectory } from '../trajectory.js';

const MAX_ENTRIES = 15_000;
/** No line is drawn over a longer gap, or over a step that is this long and far longer than the one before. */
const BREAK = { seconds: 2, metres: 1, timesLastStep: 5 };

export interface Run {
  readonly trace: Trace;
  readonly comparison?: Comparison;
  readonly reference?: Trajectory;
  readonly other?: Trajectory;
  /** Whether the map is a grid. */
  readonly planar: boolean;
}

export const rounded = (value: number, decimals = 3): number => Number(value.toFixed(decimals));

function* stretchesOf<Item>(items: Iterable<Item>, count: number): Generator<Item[]> {
  let stretch: Item[] = [];
  for (const item of items) {
    if (stretch.push(item) < count / MAX_ENTRIES) continue;
    yield stretch;
    stretch = [];
  }
  if (stretch.length > 0) yield stretch;
}

function worst(values: number[], pick: (a: number, b: number) => number): number | null {
  const known = values.filter(Number.isFinite);
  return known.length > 0 ? Number(known.reduce((a, b) => pick(a, b)).toPrecision(5)) : null;
}

function* mapped<From, To>(items: Iterable<From>, convert: (item: From) => To | undefined): Generator<To> {
  for (const item of items) {
    const converted = convert(item);
    if (converted !== undefined) yield converted;
  }
}

const usedRows = (trace: Trace): Iterable<TraceRow> => mapped(usedScans(trace), ([, row]) => row);

function timelineOf(trace: Trace): Timeline {
  const timeline: Timeline = { seconds: [], confidence: [], fit: [], ms: [] };
  for (const rows of stretchesOf(usedRows(trace), trace.length)) {
    const column = (field: 'confidence' | 'fit' | 'ms'): number[] => rows.map((row) => row[field]);
    timeline.seconds.push(rounded(rows[0].seconds));
    timeline.confidence.push(worst(column('confidence'), Math.min));
    timeline.fit.push(worst(column('fit'), Math.min));
    timeline.ms.push(worst(column('ms'), Math.max));
  }
  return timeline;
}

interface ErrorEntry extends Record<keyof ErrorSeries, number> {
  /** The line must not be drawn over it. */
  readonly isGap: boolean;
}

const errorAt = (moment?: Moment): number =>
  moment?.estimate ? metresBetween(moment.estimate, moment.reference) : NaN;

/** One for each scan that has an error, and for each time without a pose, whatever the reference has then. */
function* errorEntries({ trace, comparison, other, planar }: Run): Generator<ErrorEntry> {
  const [moments, otherMoments] = [comparison?.moments ?? [], comparison?.otherMoments ?? []];
  const apart = ({ stamp, pose }: TraceRow): number => {
    const otherPose = other?.poseAt(stamp);
    if (!pose || !otherPose) return NaN;
    const [x, y, z] = subtract(pose.position, otherPose.position);
    return Math.hypot(x, y, planar ? 0 : z);
  };
  // A pause in the scans that is short beside the spacing of the errors is no gap in their line.
  const spacing =
    moments.length > 1 ? (moments[moments.length - 1].seconds - moments[0].seconds) / (moments.length - 1) : 0;
  let [paired, lastSeconds, lastStep] = [0, 0, Infinity];
  for (const [scan, row] of usedScans(trace)) {
    const { seconds } = row;
    const step = seconds - lastSeconds;
    if (step > Math.max(BREAK.seconds, BREAK.timesLastStep * lastStep, spacing))
      yield { seconds: seconds - step / 2, ours: NaN, other: NaN, isGap: true };
    if (step > 0) [lastSeconds, lastStep] = [seconds, step];
    const index = moments[paired]?.scan === scan ? paired++ : -1;
    const [ours, others] = [comparison ? errorAt(moments[index]) : apart(row), errorAt(otherMoments[index])];
    if (!row.pose || Number.isFinite(ours)) yield { seconds, ours, other: others, isGap: !row.pose };
  }
}

function errorsOf(run: Run): ErrorSeries {
  const errors: ErrorSeries = { seconds: [], ours: [], other: [] };
  if (!run.comparison && !run.other) return errors;
  let count = 0;
  for (const entries = errorEntries(run); !entries.next().done;) count++;
  for (const entries of stretchesOf(errorEntries(run), count)) {
    const largest = (name: 'ours' | 'other'): ErrorEntry =>
      entries.reduce((best, entry) => (entry[name] > best[name] || Number.isNaN(best[name]) ? entry : best));
    const kept = [largest('ours'), entries.find(({ isGap }) => isGap)];
    for (const { seconds, ours } of entries.filter((entry) => kept.includes(entry))) {
      errors.seconds.push(rounded(seconds));
      errors.ours.push(worst([ours], Math.max));
      errors.other.push(worst([largest('other').other], Math.max));
    }
  }
  return errors;
}

interface Waypoint {
  readonly position: Vec3;
  readonly seconds: number;
  readonly confidence: number;
}

function pathOf(waypoints: Iterable<Waypoint>, count: number): PathPoint[] {
  const path: PathPoint[] = [];
  let previous: Waypoint | undefined;
  let lastStep = Infinity;
  for (const stretch of stretchesOf(waypoints, count)) {
    let [joined, confidence] = [true, Infinity];
    for (const waypoint of stretch) {
      const step = previous ? norm(subtract(waypoint.position, previous.position)) : Infinity;
      const leaps = step > BREAK.metres && step > BREAK.timesLastStep * lastStep;
      if (!previous || leaps || waypoint.seconds - previous.seconds > BREAK.seconds) joined = false;
      confidence = Math.min(confidence, waypoint.confidence);
      [previous, lastStep] = [waypoint, step];
    }
    const { position, seconds } = stretch[stretch.length - 1];
    path.push([rounded(position[0]), rounded(position[1]), joined ? 1 : 0, rounded(seconds), confidence]);
  }
  return path;
}

/** Timed from its own start. */
function pathOfTrajectory(poses: Trajectory | undefined, mapFromFrame = IDENTITY): PathPoint[] {
  if (!poses?.length) return [];
  const start = poses.at(0).stamp;
  const waypoints = mapped(poses, ({ stamp, pose }) => ({
    position: transformPoint(mapFromFrame, pose.position),
    seconds: stamp - start,
    confidence: 0,
  }));
  return pathOf(waypoints, poses.length);
}

export function seriesOf(run: Run): Pick<ReportData, 'timeline' | 'errors' | 'paths'> {
  const { trace, reference, comparison, other } = run;
  const waypoints = mapped(
    usedRows(trace),
    ({ pose, seconds, confidence }) => pose && { position: pose.position, seconds, confidence },
  );
  return {
    timeline: timelineOf(trace),
    errors: errorsOf(run),
    paths: {
      ours: pathOf(waypoints, trace.length),
      reference: pathOfTrajectory(reference, comparison?.mapFromReference),
      other: pathOfTrajectory(other),
    },
  };
}
