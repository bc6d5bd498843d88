// What a run's views said of each voxel, in order of time, and what that makes of it.

/** In views, the evidence that a thing was not there. A few bad poses must not undo a wall that was seen often. */
const ABSENT = { views: 2, perHit: 0.05 };
/** What stands still is looked through this rarely for each hit, as when it is thin or half of glass. */
const MOST_PASSES_PER_HIT = 0.5;
/** A beam that passes this far from a place misses half of the things that may be there, such as a chair's leg. */
const THIN_METRES = 0.04;
/** A beam that never came back, from nearer than the thing was seen, may still have met something dark. */
const NO_RETURN_WEIGHT = 0.5;
/** Of views that a true surface may give too, and that tell only against what was hit more rarely. */
const DOUBT_WEIGHT = { betweenBeams: 0.25, other: 0.05 };

/** Wrong poses leave no surface, since each view looks through those of the others. So a map alone doesn't show them. */
export interface Agreement {
  /** Of the hits, the share on what stayed in place. */
  readonly steady: number;
  /** Of the old map's surfaces that were hit or looked through, the share that has gone. */
  readonly gone: number;
}

export class Evidence {
  /** How many views had a return in it, and the numbers of the first and the last of them. */
  readonly hits: Uint32Array;
  readonly firstHit: Int32Array;
  readonly lastHit: Int32Array;
  /** The weight of the views that looked through it: in all, before the first hit, and since the last. */
  private readonly passes: Float32Array;
  private readonly passesBefore: Float32Array;
  private readonly passesSince: Float32Array;

  /** Only beams that are seen to pass count against the old map, which a better LiDAR may have made. */
  constructor(readonly isMapped: Uint8Array) {
    const { length } = isMapped;
    this.hits = new Uint32Array(length);
    [this.firstHit, this.lastHit] = [0, 1].map(() => new Int32Array(length).fill(-1));
    [this.passes, this.passesBefore, this.passesSince] = [0, 1, 2].map(() => new Float32Array(length));
  }

  hit(voxel: number, view: number): void {
    if (this.lastHit[voxel] === view) return;
    this.lastHit[voxel] = view;
    if (this.hits[voxel]++ === 0) {
      this.firstHit[voxel] = view;
      this.passesBefore[voxel] = this.passesSince[voxel];
    }
    this.passesSince[voxel] = 0;
  }

  pass(voxel: number, missMetres: number): void {
    this.weigh(voxel, 1 / (1 + (missMetres / THIN_METRES) ** 2));
    this.doubt(voxel, DOUBT_WEIGHT.betweenBeams);
  }

  passWithNoReturn(voxel: number, isNearerThanSeen: boolean): void {
    if (isNearerThanSeen && !this.isMapped[voxel]) this.weigh(voxel, NO_RETURN_WEIGHT);
    else this.doubt(voxel);
  }

  doubt(voxel: number, weight = DOUBT_WEIGHT.other): void {
    if (!this.isMapped[voxel]) this.passes[voxel] += weight;
  }

  /** Whether what was there came during the run, went, or was mostly away. The old map has the benefit of doubt. */
  isAbsent(voxel: number): boolean {
    const hits = this.hits[voxel];
    const decisive = ABSENT.views + ABSENT.perHit * hits;
    if (this.isMapped[voxel]) return this.passesSince[voxel] >= decisive || this.passes[voxel] >= decisive + 2 * hits;
    const away = Math.max(this.passesBefore[voxel], this.passesSince[voxel]);
    return away >= decisive || this.passes[voxel] >= MOST_PASSES_PER_HIT * hits;
  }

  agreement(): Agreement {
    let [allHits, steadyHits, judged, gone] = [0, 0, 0, 0];
    this.hits.forEach((hits, voxel) => {
      const isAbsent = this.isAbsent(voxel);
      allHits += hits;
      if (!isAbsent) steadyHits += hits;
      if (!this.isMapped[voxel]) return;
      if (isAbsent || hits > 0) judged++;
      if (isAbsent) gone++;
    });
    return { steady: steadyHits / Math.max(1, allHits), gone: gone / Math.max(1, judged) };
  }

  private weigh(voxel: number, weight: number): void {
    this.passes[voxel] += weight;
    this.passesSince[voxel] += weight;
  }
}
