// A simulation's time. It passes in equal steps, so that a run is the same however it is paced.
import { InputError } from '../../errors.js';

const STEPS_PER_SECOND = 100;
export const TICK_SECONDS = 1 / STEPS_PER_SECOND;
/** On its own clock, a simulation that can't keep up slows down. On another's, it skips sweeps this late. */
export const LATE_SECONDS = 0.2;
export const MAX_REAL_TIME_FACTOR = 1000;
/** An hour. */
export const MAX_STEPS = 3600 * STEPS_PER_SECOND;
/** Another's clock that moves by more than this in a tick has been set. */
const JUMP_SECONDS = 2;
/** After so much work, messages and signals get their turn. */
const TURN_SECONDS = 0.02;
/** Stamps since 1970 are no finer. */
const GRAIN_SECONDS = 1e-6;

export interface StepClockOptions {
  /** Real time, in seconds. The node's own clock can't serve, since it may be following `/clock`. */
  readonly stopwatch: () => number;
  /** The clock to follow, where the simulator does not publish its own. */
  readonly leader?: () => number;
  readonly firstStamp: number;
  readonly onStep: () => void;
}

export class StepClock {
  /** How far it is behind the clock that it follows. */
  lagSeconds = 0;
  private steps = 0;
  /** The stamp of the run's time 0. */
  private epoch: number;
  private isPaused = false;
  private factor = 1;
  private owedSeconds = 0;
  private lastTick = 0;
  private stepping?: { left: number; readonly end: (isDone: boolean) => void };

  constructor(private readonly options: StepClockOptions) {
    this.epoch = options.firstStamp;
  }

  /** Since the run began. */
  get seconds(): number {
    return this.steps / STEPS_PER_SECOND;
  }

  get paused(): boolean {
    return this.isPaused;
  }

  get isOwn(): boolean {
    return !this.options.leader;
  }

  stampOf(runSeconds = this.seconds): number {
    return this.epoch + runSeconds;
  }

  /** Goes on from now, with no catching up. */
  wake(): void {
    const { stopwatch, leader } = this.options;
    [this.lastTick, this.owedSeconds] = [stopwatch(), 0];
    if (leader) this.epoch = leader() - this.seconds;
  }

  setPaused(paused: boolean): void {
    if (paused) this.checkOwn();
    this.interrupt();
    this.isPaused = paused;
    this.owedSeconds = 0;
  }

  /** 0 is as fast as the machine allows. */
  setRealTimeFactor(factor: number): void {
    if (factor !== 1) this.checkOwn();
    [this.factor, this.owedSeconds] = [factor, 0];
  }

  /** Settles when the steps have been taken. */
  async step(count: number): Promise<void> {
    this.checkOwn();
    if (!this.isPaused) throw new InputError('only a paused simulation can be stepped');
    if (this.stepping) throw new InputError('earlier steps are still being taken');
    if (count > MAX_STEPS) throw new InputError(`${count} steps are past the limit of ${MAX_STEPS} in one call`);
    const isDone = await new Promise<boolean>((end) => {
      this.stepping = { left: count, end };
      this.tick();
    });
    if (!isDone) throw new InputError('the steps were interrupted');
  }

  /** Drops the steps that were asked for and not yet taken. */
  interrupt(): void {
    this.stepping?.end(this.stepping.left === 0);
    this.stepping = undefined;
  }

  /** Begins a new run. Stamps go on rising. */
  restart(): void {
    this.interrupt();
    this.epoch = this.stampOf() + (this.isOwn ? TICK_SECONDS : 0);
    this.steps = 0;
    this.wake();
  }

  /** Makes the present the first stamp. */
  rewind(): void {
    this.checkOwn();
    this.epoch = this.options.firstStamp - this.seconds;
  }

  /** Takes the steps that are due. Call it every `TICK_SECONDS` of real time. */
  tick(): void {
    const { stopwatch, leader } = this.options;
    if (leader) return this.follow(leader());
    const now = stopwatch();
    const passed = now - this.lastTick;
    this.lastTick = now;
    const takeUpTo = (count: number): number => {
      let taken = 0;
      for (; taken < Math.min(count, MAX_REAL_TIME_FACTOR) && stopwatch() - now < TURN_SECONDS; taken++) this.advance();
      return taken;
    };
    if (this.stepping) {
      this.stepping.left -= takeUpTo(this.stepping.left);
      if (this.stepping.left === 0) this.interrupt();
    } else if (!this.isPaused && this.factor === 0) {
      takeUpTo(Infinity);
    } else if (!this.isPaused) {
      const mostOwed = Math.max(LATE_SECONDS * this.factor, 2 * TICK_SECONDS);
      this.owedSeconds = Math.min(this.owedSeconds + passed * this.factor, mostOwed);
      this.owedSeconds -= TICK_SECONDS * takeUpTo(Math.floor((this.owedSeconds + GRAIN_SECONDS) / TICK_SECONDS));
    }
  }

  private follow(stamp: number): void {
    const ahead = stamp - this.stampOf();
    if (ahead < -2 * GRAIN_SECONDS || ahead > JUMP_SECONDS) this.epoch += ahead;
    while ((this.lagSeconds = stamp - this.stampOf() - TICK_SECONDS) > -GRAIN_SECONDS) this.advance();
  }

  private advance(): void {
    this.steps++;
    this.options.onStep();
  }

  checkOwn(): void {
    if (!this.isOwn) throw new InputError("with publish_clock false, time is not the simulator's to control");
  }
}
