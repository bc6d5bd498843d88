// Watches a replay, and then gives its key scans as views on the map.
import type { Pose } from '../../geometry/pose.js';
import type { LocalScan } from '../../localizer/motion/lidar-odometry.js';
import { misclosedShare, place, type Reach } from '../../mapping/placing.js';
import type { View } from '../../mapping/view.js';
import type { ScanRecord } from '../../nodes/localizer/localizer-ports.js';
import { type KeyScans, viewOf } from './key-scans.js';
import { StepSpool } from './step-spool.js';

/** Where a run's poses come from. */
export interface PoseSource {
  /** Called for each scan in turn. `followsLast` is false after a break in local motion. */
  poseOf(record: ScanRecord, local: LocalScan, followsLast: boolean): Pose | undefined;
  readonly reach: Reach;
}

export class MappingRun {
  keyScanCount = 0;
  /** Whether the localizer ended by refusing the sensors' set-up. */
  isSetUpWrong = false;
  /** Of the first and the last scan. */
  readonly stamps = { first: NaN, last: NaN };
  private readonly spool = new StepSpool();
  private stretch = 0;
  private travelMetres = Infinity;

  constructor(
    private readonly keyScans: KeyScans,
    private readonly source: PoseSource,
  ) {}

  add(record: ScanRecord): void {
    const { local } = record;
    if (!local) return;
    this.isSetUpWrong = record.estimate.cause === 'set-up';
    const { stamp, localFromBase, travelMetres } = local;
    // Travel starts again from nothing when local motion does.
    const followsLast = !local.isBreak && travelMetres >= this.travelMetres;
    if (!followsLast) this.stretch++;
    this.travelMetres = travelMetres;
    if (Number.isNaN(this.stamps.first)) this.stamps.first = stamp;
    this.stamps.last = stamp;

    const [mapFromBase, keyScan] = [this.source.poseOf(record, local, followsLast), this.keyScans.take(record)];
    if (mapFromBase || keyScan)
      this.spool.add({ travelMetres, stretch: this.stretch, localFromBase, mapFromBase, keyScan });
    if (keyScan) this.keyScanCount++;
  }

  /** The key scans that can be placed. */
  *views(): Generator<View> {
    for (const { keyScan, mapFromBase } of place(this.spool, this.source.reach))
      if (keyScan) yield viewOf(keyScan, mapFromBase);
  }

  /** The same, from one break in local motion to the next. */
  stretches(): View[][] {
    const stretches: View[][] = [];
    for (const { keyScan, mapFromBase, stretch } of place(this.spool, this.source.reach))
      if (keyScan) (stretches[stretch] ??= []).push(viewOf(keyScan, mapFromBase));
    return stretches.filter(Boolean);
  }

  misclosedShare(): number {
    return misclosedShare(this.spool);
  }

  close(): void {
    this.spool.close();
  }
}
