// How far a LiDAR's clock is from a motion sensor's: the shift at which both show the same turns and the same travel.
import { DECISIVE_NATS } from '../belief/parameters.js';
import type { Changes } from '../motion/history.js';

/** So many shifts are tried each way. */
const NO_SHIFT = 100;
const COUNT = 2 * NO_SHIFT + 1;
/** A search must wait for the sensor's samples as far as it reaches, so the wide one only says where the fine one looks. */
const STEP_SECONDS = { fine: 0.01, wide: 0.03 };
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
const MOST_WAITING_STEPS = 40;

/** What the scans measured between two of their own stamps. */
export interface SeenStep {
  readonly from: number;
  readonly to: number;
  readonly turnRadians: number;
  /** Absent where the scans leave a direction open. */
  readonly travelMetres?: number;
}

/** For each shift, a rising least-squares line through the origin. Its slope is free, so units don't matter. */
class Regression {
  private steps = 0;
  private seenSquared = 0;
  private readonly sensedSquared = new Float64Array(COUNT);
  private readonly products = new Float64Array(COUNT);
  private readonly sensed = new Float64Array(COUNT);

  constructor(private readonly changes: Changes) {}

  /** `from` and `to` are shifted by the least that is tried. */
  add(from: number, to: number, stepSeconds: number, seen: number): void {
    const { sensed, sensedSquared, products } = this;
    if (!this.changes(from, to, stepSeconds, sensed)) return;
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
      const unexplained = seenSquared - (Math.max(0, products[k]) ** 2 / sensedSquared[k] || 0);
      nats[k] -= (independent / 2) * Math.log(unexplained + steps * STEP_NOISE ** 2);
    }
  }
}

export interface MotionRecord {
  readonly newestStamp: number | undefined;
  readonly turns: Changes;
  readonly travels?: Changes;
}

/** Even shifts about a middle one, and how likely each is. */
class Shifts {
  /** Undefined at either end, where it may be on the way to one that is not tried. */
  bestSeconds: number | undefined;
  private readonly turns: Regression;
  private readonly travels: Regression | undefined;
  private readonly waiting: SeenStep[] = [];
  private readonly nats = new Float64Array(COUNT);
  private bestNats = 0;

  constructor(
    sensor: MotionRecord,
    private readonly stepSeconds: number,
    readonly middleSeconds: number,
  ) {
    this.turns = new Regression(sensor.turns);
    this.travels = sensor.travels && new Regression(sensor.travels);
  }

  /** How far the best is ahead of a shift, in nats. 0 for one that is not tried. */
  leadOver(seconds: number): number {
    return this.bestNats - this.nats[NO_SHIFT + Math.round((seconds - this.middleSeconds) / this.stepSeconds)] || 0;
  }

  add(step: SeenStep, newestStamp: number): void {
    const { waiting, nats, stepSeconds } = this;
    const [least, most] = [this.secondsAt(0), this.secondsAt(COUNT - 1)];
    if (waiting.push(step) > MOST_WAITING_STEPS) waiting.shift();
    while (waiting.length > 0 && waiting[0].to + most < newestStamp) {
      const [{ from, to, turnRadians, travelMetres }] = waiting.splice(0, 1);
      this.turns.add(from + least, to + least, stepSeconds, turnRadians);
      if (travelMetres !== undefined) this.travels?.add(from + least, to + least, stepSeconds, travelMetres);
    }
    for (let k = 0; k < COUNT; k++) nats[k] = (-Math.abs(k - NO_SHIFT) * stepSeconds) / USUAL_SECONDS;
    this.turns.weigh(nats);
    this.travels?.weigh(nats);
    let best = NO_SHIFT;
    for (let k = 0; k < COUNT; k++) if (nats[k] > nats[best]) best = k;
    this.bestNats = nats[best];
    this.bestSeconds = best > 0 && best < COUNT - 1 ? this.secondsAt(best) : undefined;
  }

  private secondsAt(index: number): number {
    return this.middleSeconds + (index - NO_SHIFT) * this.stepSeconds;
  }
}

export class TimeOffset {
  /** Added to the LiDAR's times, it gives the sensor's. It is 0 until that is ruled out. */
  seconds = 0;
  private fine: Shifts;
  private readonly wide: Shifts;

  constructor(private readonly sensor: MotionRecord) {
    this.fine = new Shifts(sensor, STEP_SECONDS.fine, 0);
    this.wide = new Shifts(sensor, STEP_SECONDS.wide, 0);
  }

  rulesOut(seconds: number): boolean {
    return Math.max(this.fine.leadOver(seconds), this.wide.leadOver(seconds)) > DECISIVE_NATS;
  }

  add(step: SeenStep): void {
    const { wide, sensor } = this;
    if (sensor.newestStamp === undefined) return;
    wide.add(step, sensor.newestStamp);
    const isFar = Math.abs((wide.bestSeconds ?? NaN) - this.fine.middleSeconds) > (NO_SHIFT * STEP_SECONDS.fine) / 2;
    if (isFar && wide.leadOver(this.seconds) > DECISIVE_NATS)
      this.fine = new Shifts(sensor, STEP_SECONDS.fine, wide.bestSeconds ?? 0);
    const { fine } = this;
    fine.add(step, sensor.newestStamp);
    if (fine.bestSeconds === undefined) return;
    const isShifted = fine.middleSeconds !== 0 || fine.leadOver(0) > (this.seconds === 0 ? DECISIVE_NATS : KEPT_NATS);
    this.seconds = isShifted ? fine.bestSeconds : 0;
  }
}
