// Between the frame of a map's file and the one that it is prepared in: about its origin, with z up.
import { between, compose, IDENTITY, type Pose, rotate, toRotationMatrix, type Vec3 } from '../../geometry/pose.js';
import type { PreparedPointMap } from '../../map/point-map.js';
import type { Match, PoseWindow, Region } from '../matcher.js';

export class LevelFrame {
  private readonly mapFromLevel: Pose;
  /** How much larger a level box must be to hold one along the file's axes. */
  private readonly boxGrowth: number;

  constructor({ origin, mapFromLevel = IDENTITY.orientation }: PreparedPointMap) {
    this.mapFromLevel = { position: origin, orientation: mapFromLevel };
    const sizes = toRotationMatrix(mapFromLevel).map(Math.abs);
    this.boxGrowth = Math.max(...[0, 1, 2].map((axis) => sizes[axis] + sizes[3 + axis] + sizes[6 + axis]));
  }

  toLevel({ mapFromBase, metres, radians }: PoseWindow): PoseWindow {
    return { mapFromBase: between(this.mapFromLevel, mapFromBase), metres: this.boxGrowth * metres, radians };
  }

  regionToLevel({ x, y, metres }: Region): Region {
    const { position } = between(this.mapFromLevel, { ...IDENTITY, position: [x, y, this.mapFromLevel.position[2]] });
    return { x: position[0], y: position[1], metres: this.boxGrowth * metres };
  }

  toMap(match: Match): Match {
    // R I Rᵀ, for the shift and the turn alike: each three along a row are turned, and then each three down a column.
    const information = match.information.slice();
    for (const [along, across] of [
      [1, 6],
      [6, 1],
    ]) {
      for (let three = 0; three < 12; three++) {
        const places = [0, 1, 2].map((axis) => across * (three >> 1) + along * (3 * (three & 1) + axis));
        const turned = rotate(this.mapFromLevel.orientation, places.map((place) => information[place]) as Vec3);
        places.forEach((place, axis) => (information[place] = turned[axis]));
      }
    }
    return { ...match, mapFromBase: compose(this.mapFromLevel, match.mapFromBase), information };
  }
}
