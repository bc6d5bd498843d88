// What the localizer asks of a map. Everything but the matcher itself is plain data that can be posted to a worker.
import type { Pose, Quat, Vec3 } from '../geometry/pose.js';
import type { Lead } from './divergence.js';

/** One sweep in the base frame, range-cropped and motion-compensated. A matcher thins it as its map needs. */
export interface Scan {
  /** x, y, z triples in beam order. A planar map ignores z. */
  readonly points: Float32Array;
  /** Where the beams start. */
  readonly sensorPosition: Vec3;
  /** For a view merged from several sweeps, where each point's beam began. Its points are thinned, and in no order. */
  readonly beamStarts?: Float32Array;
}

/** A box of poses: each position axis within `metres` of the centre's, and the heading within `radians`. */
export interface PoseWindow {
  readonly mapFromBase: Pose;
  readonly metres: number;
  readonly radians: number;
}

/** How a scan agrees with the map at one pose. Shares are of the thinned points, 0 to 1. */
export interface Fit {
  readonly pointCount: number;
  /** Ends on a mapped surface. */
  readonly onSurface: number;
  /**
   * Crosses a mapped surface well before it ends, which people and new furniture can't cause. On a grid this counts
   * patches, since a door that was opened is one change however many beams pass it.
   */
  readonly throughSurface: number;
  /** Ends where the map knows nothing. */
  readonly unmapped: number;
  /**
   * How many points' worth of surface face the least constrained direction of travel: the smallest eigenvalue of
   * the sum of n nᵀ over the points on a surface. Near 0 in a bare corridor.
   */
  readonly weakestSupport: number;
}

export interface Match {
  readonly mapFromBase: Pose;
  /**
   * The 6 x 6 inverse covariance from the scan alone, over x, y, z and a small rotation about the base, all along
   * the map's axes. Near zero where the geometry leaves the pose open. A planar map fills only x, y and yaw.
   */
  readonly information: Float64Array;
  readonly fit: Fit;
  /** 0 to 1. Ranks places for one scan: it rises with points on surfaces and falls with beams through them. */
  readonly score: number;
}

/** Where on the map the base may be, at any height and heading: within `metres` of a point. */
export interface Region {
  readonly x: number;
  readonly y: number;
  readonly metres: number;
}

/** Poses nearer than this, in both position and heading, are one place. */
export const SAME_PLACE = { metres: 0.4, radians: 0.15 };

export interface SearchRequest {
  /** Places outside it are not sought, and `unlistedScore` does not hold for them. */
  readonly region?: Region;
  /** The whole map if absent. */
  readonly window?: PoseWindow;
  /** The base's roll and pitch by gravity, with no yaw. Taken as level if absent. */
  readonly levelFromBase?: Quat;
  /** The search may stop once it has shown that every other place is this far behind the best. */
  readonly lead?: Lead;
  /** Whether the way up is known, so that no other tilts are tried. */
  readonly tiltIsKnown?: boolean;
  /** Nothing that scores less is sought, which makes a check on a track cheap. */
  readonly leastScore?: number;
  /** Stops the search after this much wall time. If absent, a budget of nodes does, and the result repeats exactly. */
  readonly deadlineMs?: number;
}

export interface SearchResult {
  /** Distinct places, refined, best first: the best and those that fit nearly as well. Empty if nothing fits. */
  readonly matches: readonly Match[];
  /**
   * No pose of the search's lattice that leads to a place left out of `matches` scores above this. Refinement may take
   * a poor place a little higher: docs/matching-2d.md gives how often.
   */
  readonly unlistedScore: number;
  /** False if the deadline or the budget stopped it while an open node could still beat the best. */
  readonly complete: boolean;
  readonly nodesExpanded: number;
}

/** Where a point map is searched. */
export const SEARCH_BACKENDS = ['auto', 'cpu', 'gpu'] as const;

/** One thread's view of a prepared map. Work on a scan is reused while the same object is passed. */
export interface MapMatcher {
  /** Whether the map fixes only x, y and yaw. */
  readonly planar: boolean;
  /** Turns z to the map's own up, if that is not the z of its file. Poses are in the file's frame regardless. */
  readonly mapFromLevel?: Quat;
  /**
   * The best pose near a prediction that is good to about the window. Open directions stay as predicted, and with a
   * window of no size so does the whole pose.
   */
  track(scan: Scan, prediction: PoseWindow): Match;
  locate(scan: Scan, request: SearchRequest): SearchResult;
}
