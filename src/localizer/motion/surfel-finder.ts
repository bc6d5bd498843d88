import type { Scan } from '../../matching/matcher.js';
import { PlanarSurfelFinder } from './planar-surfels.js';
import { SpatialSurfelFinder } from './spatial-surfels.js';
import type { Surfels } from './surfels.js';

export interface SurfelFinder {
  /** Replaces the surfels by the scan's. */
  find(scan: Scan, surfels: Surfels): void;
}

export const surfelFinder = (planar: boolean): SurfelFinder =>
  planar ? new PlanarSurfelFinder() : new SpatialSurfelFinder();
