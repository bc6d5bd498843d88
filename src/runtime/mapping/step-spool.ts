// A run's steps and key scans wait in a temporary file, so that memory doesn't grow with the bag's length.
import type { Pose } from '../../geometry/pose.js';
import type { Step } from '../../mapping/placing.js';
import { Spool } from '../spool.js';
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
  private readonly spool = new Spool();

  add({ travelMetres, stretch, localFromBase, mapFromBase, keyScan }: RunStep): void {
    const points = keyScan?.points() ?? new Float32Array();
    const scan = [keyScan?.lidar ?? -1, points.length, ...(keyScan?.sensorPosition ?? [0, 0, 0])];
    const head = Float64Array.of(travelMetres, stretch, ...scan, ...packed(localFromBase), ...packed(mapFromBase));
    this.spool.add(head);
    this.spool.add(points);
  }

  *[Symbol.iterator](): Generator<RunStep> {
    const { spool } = this;
    for (let at = 0; at < spool.size;) {
      const start = at + HEAD_VALUES * Float64Array.BYTES_PER_ELEMENT;
      const head = new Float64Array(spool.read(at, start).buffer);
      const [travelMetres, stretch, lidar, length, x, y, z] = head;
      const end = (at = start + length * Float32Array.BYTES_PER_ELEMENT);
      const points = (): Float32Array => new Float32Array(spool.read(start, end).buffer);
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
    this.spool.close();
  }
}
