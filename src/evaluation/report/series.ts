// The report's charts and paths. A long run is cut into stretches that each keep their worst value, so no spike is lost.
import { IDENTITY, metresBetween, norm, type Pose, subtract, transformPoint, type Vec3 } from '../../geometry/pose.js';
import type { Comparison, Moment } from '../comparison.js';
import type { ErrorSeries, PathPoint, ReportData, Timeline } from '../page/data.js';
import type { Trace, TraceRow } from '../trace.js';
import type { Trajectory } from '../trajectory.js';

const MAX_ENTRIES = 15_000;
/** No line is drawn over a longer gap, or over a step that is this long and far longer than the one before. */
const BREAK = { seconds: 2, metres: 1, timesLastStep: 5 };

export interface Run {
  readonly trace: Trace;
  readonly comparison?: Comparison;
  readonly reference?: Trajectory;
  readonly other?: Trajectory;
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
  return known.length > 0
    ? rounded(
        known.reduce((a, b) => pick(a, b)),
        4,
      )
    : null;
}

function* mapped<From, To>(items: Iterable<From>, convert: (item: From) => To | undefined): Generator<To> {
  for (const item of items) {
    const converted = convert(item);
    if (converted !== undefined) yield converted;
  }
}

const usedRows = (trace: Trace): Iterable<TraceRow> => mapped(trace, (row) => (row.used ? row : undefined));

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

type ErrorEntry = Record<keyof ErrorSeries, number>;

const distance = (a?: Pose, b?: Pose): number => (a && b ? metresBetween(a, b) : NaN);
const errorAt = (moment?: Moment): number => distance(moment?.estimate, moment?.reference);

function errorEntries({ trace, comparison, other }: Run): [entries: Iterable<ErrorEntry>, count: number] {
  if (comparison) {
    const { moments, otherMoments } = comparison;
    const entries = mapped(moments.entries(), ([i, moment]) => ({
      seconds: moment.seconds,
      ours: errorAt(moment),
      other: errorAt(otherMoments?.[i]),
    }));
    return [entries, moments.length];
  }
  const entries = mapped(other ? usedRows(trace) : [], ({ stamp, seconds, pose }) => {
    const otherPose = other?.poseAt(stamp);
    return otherPose && { seconds, ours: distance(pose, otherPose), other: NaN };
  });
  return [entries, trace.length];
}

function errorsOf(run: Run): ErrorSeries {
  const errors: ErrorSeries = { seconds: [], ours: [], other: [] };
  for (const entries of stretchesOf(...errorEntries(run))) {
    errors.seconds.push(rounded(entries[0].seconds));
    for (const name of ['ours', 'other'] as const)
      errors[name].push(
        worst(
          entries.map((entry) => entry[name]),
          Math.max,
        ),
      );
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
