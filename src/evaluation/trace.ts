import { appendFileSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { markTemporary, writingTo } from '../formats/writing.js';
import type { Pose } from '../geometry/pose.js';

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
const BLOCK_ROWS = 16384;
const NO_POSE = Array<number>(7).fill(NaN);

function* rowsOf(block: Float64Array): Generator<TraceRow> {
  for (let at = 0; at < block.length; at += FIELDS) {
    const [stamp, seconds, confidence, ms, fit, used, relocated] = block.subarray(at, at + 7);
    const [x, y, z, qx, qy, qz, qw] = block.subarray(at + 7, at + FIELDS);
    const pose: Pose | undefined = Number.isNaN(x) ? undefined : { position: [x, y, z], orientation: [qx, qy, qz, qw] };
    yield { stamp, seconds, confidence, ms, fit, used: used === 1, relocated: relocated === 1, pose };
  }
}

/** The rows of a run of any length: all but the newest block wait in a temporary folder. */
export class Trace implements Iterable<TraceRow> {
  private readonly block = new Float64Array(BLOCK_ROWS * FIELDS);
  private spool?: { readonly folder: string; readonly remove: () => void };
  length = 0;

  add({ stamp, seconds, confidence, ms, fit, used, relocated, pose }: TraceRow): void {
    const at = (this.length++ % BLOCK_ROWS) * FIELDS;
    this.block.set([stamp, seconds, confidence, ms, fit, Number(used), Number(relocated)], at);
    this.block.set(pose ? [...pose.position, ...pose.orientation] : NO_POSE, at + 7);
    if (this.length % BLOCK_ROWS === 0) writingTo(tmpdir(), () => this.spill());
  }

  *[Symbol.iterator](): Generator<TraceRow> {
    for (let count = BLOCK_ROWS; this.spool && count <= this.length; count += BLOCK_ROWS)
      yield* rowsOf(new Float64Array(readFileSync(join(this.spool.folder, `${count}`)).buffer));
    yield* rowsOf(this.block.subarray(0, (this.length % BLOCK_ROWS) * FIELDS));
  }

  close(): void {
    this.spool?.remove();
  }

  private spill(): void {
    if (!this.spool) {
      const folder = mkdtempSync(join(tmpdir(), 'scanlock-trace-'));
      this.spool = { folder, remove: markTemporary(folder) };
    }
    appendFileSync(join(this.spool.folder, `${this.length}`), new Uint8Array(this.block.buffer));
  }
}
