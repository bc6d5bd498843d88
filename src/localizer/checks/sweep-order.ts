// When a 2D LiDAR measured its rays. Two sweeps from different poses lie on each other only if both are deskewed in
// the true order. That takes no map, and no sensor but the LiDAR.
import {
  between,
  IDENTITY,
  interpolate,
  metresBetween,
  type Pose,
  radiansBetween,
  type StampedPose,
} from '../../geometry/pose.js';
import { divergence } from '../../matching/divergence.js';
import { DECISIVE_NATS } from '../belief/parameters.js';
import { meanOffset, sweepSpan, toScan } from '../deskew.js';
import { independentOf } from '../motion/continuity.js';
import { LocalMap, SCALES } from '../motion/local-map.js';
import { Registration } from '../motion/registration.js';
import { Surfels } from '../motion/surfels.js';
import { type LocalizerSettings, type Sweep, SWEEP_ORDERS, type SweepOrder } from '../types.js';

/** Sweeps that are nearer together are smeared alike, and match each other in any order. */
const APART = { metres: 0.5, radians: 0.4 };
/** One pair of sweeps can't decide, since a person or a slipped alignment may favour any order. */
const MOST_PAIR_NATS = DECISIVE_NATS / 2;
/** An order that is this far behind is no longer tried. */
const RULED_OUT_NATS = 3 * DECISIVE_NATS;
/** If so many pairs leave it open, the order matters little at this robot's speeds, and is tried this many times less. */
const PATIENCE = { pairs: 40, rarer: 10 };
const PAIRINGS = 10;

/** From the share of the rays that come before one in the message, the share of the sweep that passed before it. */
const TIME_SHARES: Record<SweepOrder, (share: number) => number> = {
  forward: (share) => share,
  reversed: (share) => 1 - share,
  forward_from_middle: (share) => (share + 0.5) % 1,
  reversed_from_middle: (share) => (1.5 - share) % 1,
  instant: () => 0,
};

export const SWEEP_ORDER_TEXTS: Record<Exclude<SweepOrder, 'forward'>, string> = {
  reversed: 'turns against the order of its ranges',
  forward_from_middle: 'starts its sweep in the middle of its ranges',
  reversed_from_middle: 'turns against the order of its ranges, and starts in their middle',
  instant: 'shows no motion within a sweep',
};

/** From its first ray to its last. Negative if the driver says that the last came first. */
export function sweepSeconds(sweep: Sweep): number {
  const [first, last] = sweepSpan(sweep);
  return sweep.lastRaySeconds ?? last - first;
}

/** How a sweep's rays are placed in time. */
export interface Timing {
  readonly order: SweepOrder;
  /** Whether a 2D LiDAR's rays were all taken from its mount at the stamp, as on one that moves only between sweeps. */
  readonly holdsMount: boolean;
}

/** The sweep as it was measured, `laterSeconds` after its driver says. */
export function timed(sent: Sweep, { order, holdsMount }: Timing, laterSeconds = 0): Sweep {
  let sweep = inOrder(sent, order);
  if (holdsMount && sweep.planar && sweep.baseFromSensorAt)
    sweep = { ...sweep, baseFromSensor: sweep.baseFromSensorAt(laterSeconds), baseFromSensorAt: undefined };
  if (laterSeconds === 0) return sweep;
  const { offsetSeconds = new Float32Array(sweep.points.length / 3) } = sweep;
  return { ...sweep, offsetSeconds: offsetSeconds.map((offset) => offset + laterSeconds) };
}

function inOrder(sweep: Sweep, order: SweepOrder): Sweep {
  const seconds = order === 'forward' || !sweep.planar ? 0 : sweepSeconds(sweep);
  if (seconds === 0) return sweep;
  const start = sweep.lastRaySeconds === undefined ? sweepSpan(sweep)[0] : 0;
  const timeShareOf = TIME_SHARES[order];
  const offsetSeconds = sweep.offsetSeconds?.map((offset) => start + seconds * timeShareOf((offset - start) / seconds));
  return { ...sweep, offsetSeconds };
}

interface Candidate extends Timing {
  nats: number;
  /** Of the last sweep that was tried, in its base frame. */
  readonly surfels: Surfels;
}

/** Its pose is the base's in the local frame. */
type PlacedSweep = StampedPose & { readonly sweep: Sweep };

const isApart = (a: Pose, b: Pose): boolean =>
  metresBetween(a, b) > APART.metres || radiansBetween(a, b) > APART.radians;

export class SweepOrderCheck {
  timing: Timing;
  private candidates: Candidate[];
  private mountMoves = false;
  private recent: PlacedSweep[] = [];
  private tried: PlacedSweep | undefined;
  private pairs = 0;

  constructor(private readonly settings: LocalizerSettings) {
    this.candidates = this.candidatesWith([true]);
    [this.timing] = this.candidates;
  }

  /** Takes each sweep as it was sent, and where the base was midway. */
  add(sweep: Sweep, localFromBase: StampedPose): void {
    if (sweep.baseFromSensorAt && !this.mountMoves) {
      this.mountMoves = true;
      this.candidates = this.candidatesWith([true, false]);
      this.tried = undefined;
      this.pairs = 0;
    }
    if (this.candidates.length === 1 || !sweep.planar || !sweep.offsetSeconds) return;
    this.recent = [...this.recent.slice(-2), { ...localFromBase, sweep }];
    const [before, middle, after] = this.recent;
    if (!after || !(before.stamp < middle.stamp && middle.stamp < after.stamp)) return;
    const { tried } = this;
    if (tried && !isApart(tried.pose, middle.pose) && !isApart(tried.sweep.baseFromSensor, middle.sweep.baseFromSensor))
      return;
    this.tried = middle;
    const phase = ++this.pairs < PATIENCE.pairs ? 1 : this.pairs % PATIENCE.rarer;
    if (phase > 1) return;
    const shares = this.candidates.map((candidate) => this.lay(candidate, [before, middle, after], tried?.pose));
    if (tried && phase === 1) this.weigh(shares);
  }

  private candidatesWith(mountHolds: readonly boolean[]): Candidate[] {
    const { sweepOrder } = this.settings;
    return (sweepOrder === 'auto' ? SWEEP_ORDERS : [sweepOrder]).flatMap((order) =>
      mountHolds.map((holdsMount) => ({ order, holdsMount, nats: 0, surfels: new Surfels() })),
    );
  }

  /** The share of the middle sweep that lies on the candidate's last, whose place it then takes. */
  private lay(candidate: Candidate, [before, middle, after]: PlacedSweep[], lastPose = middle.pose): number {
    const { map, surfels, registration } = (tools ??= openTools());
    const sweep = timed(middle.sweep, candidate);
    const midway = meanOffset(sweep);
    const scanFromBaseAt = (offset: number): Pose => {
      const other = offset < midway ? before : after;
      return interpolate(IDENTITY, between(middle.pose, other.pose), (offset - midway) / (other.stamp - middle.stamp));
    };
    surfels.find(toScan(sweep, { planarMap: true, settings: this.settings, scanFromBaseAt }), true);
    map.clear();
    // Twice, since the local map steers by small things only once it has seen them again.
    for (let i = 0; i < 2; i++) map.add(candidate.surfels, IDENTITY, 0);
    candidate.surfels.copy(surfels.values);
    registration.prepare();
    return registration.align(between(lastPose, middle.pose), PAIRINGS).inlierShare;
  }

  private weigh(shares: readonly number[]): void {
    const best = Math.max(...shares);
    this.candidates.forEach((candidate, k) => {
      const nats = independentOf(candidate.surfels.count) * divergence(best, shares[k]);
      candidate.nats -= Math.min(nats, MOST_PAIR_NATS);
    });
    const [leader] = this.candidates.sort((a, b) => b.nats - a.nats);
    const inUse = this.candidates.find(
      ({ order, holdsMount }) => order === this.timing.order && holdsMount === this.timing.holdsMount,
    );
    if (!inUse || leader.nats - inUse.nats > DECISIVE_NATS) this.timing = leader;
    this.candidates = this.candidates.filter(({ nats }) => leader.nats - nats < RULED_OUT_NATS);
    if (this.candidates.length === 1) this.recent = [];
  }
}

/** They keep nothing from one use to the next, so all LiDARs share them. */
let tools: { map: LocalMap; surfels: Surfels; registration: Registration } | undefined;

function openTools(): NonNullable<typeof tools> {
  const [map, surfels] = [new LocalMap(SCALES.planar), new Surfels()];
  return { map, surfels, registration: new Registration(map, surfels) };
}
