// How far a LiDAR's clock is from a motion sensor's: the shift at which both show the same turns and the same travel.
import { DECISIVE_NATS } from '../belief/parameters.js';
import type { Changes } from '../motion/history.js';

/** The shifts that are tried, either way. */
const SHIFTS = { mostSeconds: 1, stepSeconds: 0.01 };
const NO_SHIFT = Math.round(SHIFTS.mostSeconds / SHIFTS.stepSeconds);
const COUNT = 2 * NO_SHIFT + 1;
/** The prior on a shift falls by a nat over this. */
const USUAL_SECONDS = 0.2;
/** A shift that is in use stays so while it leads no shift by this much. */
const KEPT_NATS = 2;
/** No step is measured better than this, in metres or radians. */
const STEP_NOISE = 0.003;
/** A step of less than this many times the noise is standing still. */
const MOVING_NOISES = 3;
/**
 * Wheels err alike for long stretches, so steps are worth this many independent ones, and all of them no more than the
 * most. A shift then has to remove a good part of the disagreement, however long the run.
 */
const INDEPENDENT = { perStep: 0.5, most: 20 };
/** In steps on the move. Clocks drift. */
const MEMORY_STEPS = 600;
/** Steps wait for the sensor's later samples, but not if it has fallen silent. */
const MOST_WAITING_STEPS = 20;

/** What the scans measured between two of their own stamps. */
export interface SeenStep {
  readonly from: number;
  readonly to: number;
  readonly turnRadians: number;
  /** Absent where the scans leave a direction open. */
  readonly travelMetres?: number;
}

/** For each shift, a least-squares line through the origin. Its slope is free, so units and signs don't matter. */
class Regression {
  private steps = 0;
  private seenSquared = 0;
  private readonly sensedSquared = new Float64Array(COUNT);
  private readonly products = new Float64Array(COUNT);
  private readonly sensed = new Float64Array(COUNT);

  constructor(private readonly changes: Changes) {}

  add({ from, to }: SeenStep, seen: number): void {
    const { sensed, sensedSquared, products } = this;
    if (!this.changes(from - SHIFTS.mostSeconds, to - SHIFTS.mostSeconds, SHIFTS.stepSeconds, sensed)) return;
    const isMoving = Math.abs(seen) > MOVING_NOISES * STEP_NOISE;
    // Standing still tells just before and after a move. For hours on end it would only add up noise.
    const slope = products[NO_SHIFT] / sensedSquared[NO_SHIFT] || 1;
    if (!isMoving && sensed.every((change) => Math.abs(slope * change) < MOVING_NOISES * STEP_NOISE)) return;
    const kept = 1 - 1 / MEMORY_STEPS;
    this.steps = kept * this.steps + 1;
    this.seenSquared = kept * this.seenSquared + seen * seen;
    for (let k = 0; k < COUNT; k++) {
      sensedSquared[k] = kept * sensedSquared[k] + sensed[k] * sensed[k];
      products[k] = kept * products[k] + seen * sensed[k];
    }
  }

  /** Adds each shift's log likelihood, with the size of the errors unknown. */
  weigh(nats: Float64Array): void {
    const { steps, seenSquared, sensedSquared, products } = this;
    const independent = Math.min(INDEPENDENT.most, INDEPENDENT.perStep * steps);
    for (let k = 0; k < COUNT && steps > 0; k++) {
      const unexplained = seenSquared - (products[k] ** 2 / sensedSquared[k] || 0);
      nats[k] -= (independent / 2) * Math.log(unexplained + steps * STEP_NOISE ** 2);
    }
  }
}

export interface MotionRecord {
  readonly newestStamp: number | undefined;
  readonly turns: Changes;
  readonly travels?: Changes;
}

const secondsAt = (index: number): number => (index - NO_SHIFT) * SHIFTS.stepSeconds;

export class TimeOffset {
  /** Added to the LiDAR's times, it gives the sensor's. It is 0 until that is ruled out. */
  seconds = 0;
  private readonly turns: Regression;
  private readonly travels: Regression | undefined;
  private readonly waiting: SeenStep[] = [];
  private readonly nats = new Float64Array(COUNT);
  private bestNats = 0;

  constructor(private readonly sensor: MotionRecord) {
    this.turns = new Regression(sensor.turns);
    this.travels = sensor.travels && new Regression(sensor.travels);
  }

  rulesOut(seconds: number): boolean {
    return this.bestNats - this.nats[NO_SHIFT + Math.round(seconds / SHIFTS.stepSeconds)] > DECISIVE_NATS;
  }

  add(step: SeenStep): void {
    const { waiting, nats } = this;
    const { newestStamp } = this.sensor;
    if (newestStamp === undefined) return;
    if (waiting.push(step) > MOST_WAITING_STEPS) waiting.shift();
    while (waiting.length > 0 && waiting[0].to + SHIFTS.mostSeconds < newestStamp) {
      const [due] = waiting.splice(0, 1);
      this.turns.add(due, due.turnRadians);
      if (due.travelMetres !== undefined) this.travels?.add(due, due.travelMetres);
    }
    for (let k = 0; k < COUNT; k++) nats[k] = -Math.abs(secondsAt(k)) / USUAL_SECONDS;
    this.turns.weigh(nats);
    this.travels?.weigh(nats);
    let best = NO_SHIFT;
    for (let k = 0; k < COUNT; k++) if (nats[k] > nats[best]) best = k;
    this.bestNats = nats[best];
    // The best shift of all that are tried may be on the way to one that is not.
    if (best === 0 || best === COUNT - 1) return;
    const leadNats = this.bestNats - nats[NO_SHIFT];
    this.seconds = leadNats > (this.seconds === 0 ? DECISIVE_NATS : KEPT_NATS) ? secondsAt(best) : 0;
  }
}
