// What the localizer node is handed: its maps, a store for its pose, and someone who watches.
import type { Cloud } from '../../geometry/cloud.js';
import type { Pose } from '../../geometry/pose.js';
import type { LocalScan } from '../../localizer/motion/lidar-odometry.js';
import type { Estimate, LocalizerEvent, LocalizerMap, Sweep } from '../../localizer/types.js';
import type { OccupancyGrid } from '../../map/map-source.js';
import type { Scan } from '../../matching/matcher.js';
import type { Health } from './health.js';

/** A prepared map. The node closes it. */
export interface NodeMap extends LocalizerMap {
  /** The same for the same map after a restart. */
  readonly key: string;
  /** Where it is on Earth, if its files say. */
  readonly datum?: string;
  /** Its surfaces, thinned for display. */
  outline?(): Promise<Cloud>;
  close(): Promise<void>;
}

/** Prepares a grid from the map topic. */
export type GridOpener = (grid: OccupancyGrid, key: string) => Promise<NodeMap>;

export interface PoseStore {
  load(mapKey: string): Pose | undefined;
  /** Returns at once, and writes later. */
  save(mapKey: string, mapFromBase: Pose): void;
  /** Waits for what is being written. */
  close(): Promise<void>;
}

/** What became of one LiDAR message. */
export interface ScanRecord {
  /** The message's own, unless that is ahead of all the odometry and has been corrected. */
  readonly stamp: number;
  readonly estimate: Estimate;
  /** All the time spent on it. */
  readonly ms: number;
  /** With its times corrected. Absent if it could not be used, as with a repeated stamp. */
  readonly sweep?: Sweep;
  /** The places still in question. Call it before `scan` returns. */
  readonly hypotheses: () => Pose[];
  /** The scan as it was matched, and where the robot's own motion put it. Absent if it showed nothing. */
  readonly local?: LocalScan;
  /** All its returns, in the base frame at the estimate's stamp. Call it before `scan` returns. */
  readonly deskewed: () => Scan | undefined;
}

export interface LocalizerObserver {
  scan(record: ScanRecord): void;
  /** The localizer's events, and each fault in the inputs when it appears. */
  event(event: LocalizerEvent): void;
  /** Once a second, and when the run ends. */
  health?(health: Health): void;
}
