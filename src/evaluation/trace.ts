import type { Pose } from '../geometry/pose.js';
import { Spool } from '../runtime/spool.js';

/** What is kept of every scan. */
export interface TraceRow {
  readonly stamp: number;
  /** Since the first scan. See RunClock. */
  readonly seconds: number;
  readonly confidence: number;
  readonly ms: number;
  /** The share of the scan that lies on the map's surfaces, or NaN. */
  readonly fit: number;
  /** False for a scan that was skipped, such as one with a repeated stamp. */
  readonly used: boolean;
  /** Whether a track was given up for another place at this scan. */
  readonly relocated: boolean;
  readonly pose?: Pose;
}

const FIELDS = 14;
const BLOCK_BYTES = 4096 * FIELDS * Float64Array.BYTES_PER_ELEMENT;
const NO_POSE = Array<number>(7).fill(NaN);

function* rowsOf(block: Float64Array): Generator<TraceRow> {
  for (let at = 0; at < block.length; at += FIELDS) {
    const [stamp, seconds, confidence, ms, fit, used, relocated] = block.subarray(at, at + 7);
    const [x, y, z, qx, qy, qz, qw] = block.subarray(at + 7, at + FIELDS);
    const pose: Pose | undefined = Number.isNaN(x) ? undefined : { position: [x, y, z], orientation: [qx, qy, qz, qw] };
    yield { stamp, seconds, confidence, ms, fit, used: used === 1, relocated: relocated === 1, pose };
  }
}

/** The rows of a run of any length. */
export class Trace implements Iterable<TraceRow> {
  private readonly spool = new Spool();
  private readonly row = new Float64Array(FIELDS);
  length = 0;

  add({ stamp, seconds, confidence, ms, fit, used, relocated, pose }: TraceRow): void {
    this.row.set([stamp, seconds, confidence, ms, fit, Number(used), Number(relocated)]);
    this.row.set(pose ? [...pose.position, ...pose.orientation] : NO_POSE, 7);
    this.spool.add(this.row);
    this.length++;
  }

  *[Symbol.iterator](): Generator<TraceRow> {
    const { spool } = this;
    for (let start = 0; start < spool.size; start += BLOCK_BYTES)
      yield* rowsOf(new Float64Array(spool.read(start, Math.min(spool.size, start + BLOCK_BYTES)).buffer));
  }

  close(): void {
    this.spool.close();
  }
}

/** The rows of the scans that were used, each with its index among them. */
export function* usedScans(rows: Iterable<TraceRow>): Generator<[scan: number, row: TraceRow]> {
  let scan = 0;
  for (const row of rows) if (row.used) yield [scan++, row];
}
