// Puts scans on the map. Some have a known pose, and the robot's own motion places those between.
import { between, compose, interpolate, metresBetween, type Pose, radiansBetween } from '../geometry/pose.js';

/** Past this, the motion between two known poses is not what happened, and no scan between them can be placed. */
const MOST_MISCLOSURE = { metres: 0.5, radians: 0.1 };
/** Long enough for a wrong frame or scale to pass that, and too short for drift to. */
const SPAN_METRES = 5;

/** A moment of a run. */
export interface Step {
  readonly localFromBase: Pose;
  /** Since the run began. */
  readonly travelMetres: number;
  /** Counts the breaks in local motion so far. No pose carries over one. */
  readonly stretch: number;
  /** Where it is known. */
  readonly mapFromBase?: Pose;
}

/** How much travel local motion alone is good for, before a stretch's first known pose and after its last. */
export interface Reach {
  readonly backMetres: number;
  readonly onMetres: number;
}

export type Placed<S extends Step> = S & { readonly mapFromBase: Pose };

const isKnown = <S extends Step>(step: S): step is Placed<S> => step.mapFromBase !== undefined;

const carried = (from: Placed<Step>, to: Step): Pose =>
  compose(from.mapFromBase, between(from.localFromBase, to.localFromBase));

function closes(from: Placed<Step>, to: Placed<Step>): boolean {
  const reached = carried(from, to);
  return (
    metresBetween(reached, to.mapFromBase) <= MOST_MISCLOSURE.metres &&
    radiansBetween(reached, to.mapFromBase) <= MOST_MISCLOSURE.radians
  );
}

/** Of the spans between known poses, the share that the robot's own motion does not join. */
export function misclosedShare(steps: Iterable<Step>): number {
  let from: Placed<Step> | undefined;
  let [spans, misclosed] = [0, 0];
  for (const step of steps) {
    if (!isKnown(step)) continue;
    if (from?.stretch === step.stretch) {
      if (step.travelMetres - from.travelMetres < SPAN_METRES) continue;
      spans++;
      if (!closes(from, step)) misclosed++;
    }
    from = step;
  }
  return misclosed / Math.max(1, spans);
}

/** The steps that can be placed, in order. Only those since the last known pose are held. */
export function* place<S extends Step>(steps: Iterable<S>, reach: Reach): Generator<Placed<S>> {
  let known: Placed<S> | undefined;
  let waiting: S[] = [];
  let stretch: number | undefined;
  for (const step of steps) {
    if (step.stretch !== stretch) {
      if (known) yield* beside(known, waiting, reach.onMetres);
      [known, waiting, stretch] = [undefined, [], step.stretch];
    }
    if (isKnown(step)) {
      yield* known ? bridged(known, waiting, step) : beside(step, waiting, reach.backMetres);
      yield step;
      [known, waiting] = [step, []];
    } else waiting.push(step);
  }
  if (known) yield* beside(known, waiting, reach.onMetres);
}

const beside = <S extends Step>(known: Placed<S>, steps: S[], metres: number): Placed<S>[] =>
  steps
    .filter(({ travelMetres }) => Math.abs(travelMetres - known.travelMetres) < metres)
    .map((step) => ({ ...step, mapFromBase: carried(known, step) }));

/** The misclosure is spread over the steps. */
function bridged<S extends Step>(from: Placed<S>, steps: S[], to: Placed<S>): Placed<S>[] {
  if (!closes(from, to)) return [];
  return steps.map((step, i) => ({
    ...step,
    mapFromBase: interpolate(carried(from, step), carried(to, step), (i + 1) / (steps.length + 1)),
  }));
}
