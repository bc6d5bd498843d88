import type { TriangleMesh } from '../geometry/mesh.js';
import type { Pose } from '../geometry/pose.js';

export interface Body {
  readonly name: string;
  /** In the body's frame, already scaled. Bodies may share one. */
  readonly mesh: TriangleMesh;
  /** Where it stands or, for a moving obstacle, where it is at a time in seconds. */
  readonly worldFromBody: Pose | ((seconds: number) => Pose);
  /** The intensity of its returns: SDF's `laser_retro`. */
  readonly retro: number;
  /** For glass, the share of beams that pass through, 0 to 1. Opaque if absent. */
  readonly transparency?: number;
  /** Held against a LiDAR's mask. All bits if absent. */
  readonly visibilityFlags?: number;
}

/** What a LiDAR can see. Z is up. */
export interface World {
  readonly bodies: readonly Body[];
  /** For a world raised from a map, whose walls have gaps: whether that map saw floor at a place. */
  readonly isKnownFloor?: (x: number, y: number) => boolean;
}
