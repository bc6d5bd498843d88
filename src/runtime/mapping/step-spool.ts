// A run's steps and key scans wait in a temporary file, so that memory doesn't grow with the bag's length.
import { closeSync, mkdtempSync, openSync, readSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { markTemporary, writingTo } from '../../formats/writing.js';
import type { Pose } from '../../geometry/pose.js';
import type { Step } from '../../mapping/placing.js';
import type { KeyScan } from './key-scans.js';

export interface RunStep extends Step {
  readonly keyScan?: KeyScan;
}

/** A record is this many doubles, and then its points. */
const HEAD_VALUES = 21;

const packed = (pose?: Pose): number[] => (pose ? [...pose.position, ...pose.orientation] : Array<number>(7).fill(NaN));
const unpacked = ([x, y, z, qx, qy, qz, qw]: Float64Array): Pose => ({
  position: [x, y, z],
  orientation: [qx, qy, qz, qw],
});

export class StepSpool implements Iterable<RunStep> {
  private readonly remove: () => void;
  private readonly descriptor: number;
  private bytes = 0;

  constructor() {
    const folder = writingTo(tmpdir(), () => mkdtempSync(join(tmpdir(), 'scanlock-scans-')));
    this.remove = markTemporary(folder);
    this.descriptor = writingTo(tmpdir(), () => openSync(join(folder, 'scans'), 'a+'));
  }

  add({ travelMetres, stretch, localFromBase, mapFromBase, keyScan }: RunStep): void {
    const points = keyScan?.points() ?? new Float32Array();
    const scan = [keyScan?.lidar ?? -1, points.length, ...(keyScan?.sensorPosition ?? [0, 0, 0])];
    const head = Float64Array.of(travelMetres, stretch, ...scan, ...packed(localFromBase), ...packed(mapFromBase));
    for (const part of [head, points]) writingTo(tmpdir(), () => writeFileSync(this.descriptor, part));
    this.bytes += head.byteLength + points.byteLength;
  }

  *[Symbol.iterator](): Generator<RunStep> {
    const head = new Float64Array(HEAD_VALUES);
    for (let at = 0; at < this.bytes;) {
      const [travelMetres, stretch, lidar, length, x, y, z] = this.read(head, at);
      const pointsAt = at + head.byteLength;
      at = pointsAt + length * Float32Array.BYTES_PER_ELEMENT;
      const points = (): Float32Array => this.read(new Float32Array(length), pointsAt);
      yield {
        travelMetres,
        stretch,
        localFromBase: unpacked(head.subarray(7)),
        mapFromBase: Number.isNaN(head[14]) ? undefined : unpacked(head.subarray(14)),
        keyScan: lidar < 0 ? undefined : { lidar, travelMetres, sensorPosition: [x, y, z], points },
      };
    }
  }

  close(): void {
    closeSync(this.descriptor);
    this.remove();
  }

  private read<Values extends NodeJS.ArrayBufferView>(values: Values, at: number): Values {
    readSync(this.descriptor, values, 0, values.byteLength, at);
    return values;
  }
}
