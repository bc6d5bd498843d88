// Which scans the report must keep however long the run is: those that people step through.
import { TRUSTED_CONFIDENCE } from '../../localizer/types.js';
import { type Trace, usedScans } from '../trace.js';

/** A scan that matters, such as an event's. */
export interface Landmark {
  readonly scan: number;
  readonly kind: string;
}

const MAX_SCANS = 3000;
const MAX_TRUST_CHANGES = 250;
/** To each side of a landmark. Any one of them makes a scan near. */
const NEAR = { scans: 10, seconds: 5, untrustedSeconds: 30 };

/** The scans around the landmarks, nearest first. */
function* ringsAround(centres: number[], isNear: (scan: number, centre: number) => boolean): Generator<number> {
  let sides = centres.flatMap((centre) => [-1, 1].map((step) => ({ centre, step })));
  for (let ring = 1; sides.length > 0; ring++) {
    sides = sides.filter(({ centre, step }) => isNear(centre + ring * step, centre));
    for (const { centre, step } of sides) yield centre + ring * step;
  }
}

/** Where there are too many, the kinds take turns, so that a chattering sensor can't crowd out a loss. */
export function nearScans(trace: Trace, given: readonly Landmark[]): Set<number> {
  const [seconds, trusted]: [number[], boolean[]] = [[], []];
  const changes: Landmark[] = [];
  for (const [scan, row] of usedScans(trace)) {
    seconds.push(row.seconds);
    trusted.push(row.confidence >= TRUSTED_CONFIDENCE);
    if (trusted[scan] !== trusted[scan - 1] && changes.length < MAX_TRUST_CHANGES)
      changes.push({ scan, kind: 'trust' });
  }
  const isNear = (scan: number, centre: number): boolean =>
    scan in seconds &&
    (Math.abs(scan - centre) <= NEAR.scans ||
      Math.abs(seconds[scan] - seconds[centre]) <= (trusted[scan] ? NEAR.seconds : NEAR.untrustedSeconds));

  const landmarks = [...given, ...changes];
  const near = new Set([...landmarks.map(({ scan }) => scan), seconds.length - 1].filter((scan) => scan in seconds));
  const queues = [...new Set(landmarks.map(({ kind }) => kind))].map((kind) => {
    const centres = landmarks.filter((each) => each.kind === kind).map(({ scan }) => scan);
    return ringsAround(centres, isNear);
  });
  for (let queue; near.size < MAX_SCANS && (queue = queues.shift());) {
    const next = queue.next();
    if (next.done) continue;
    near.add(next.value);
    queues.push(queue);
  }
  return near;
}
