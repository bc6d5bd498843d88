import type { Vec3 } from '../../geometry/pose.js';

const TILE_METRES = 2;
/** No point of a tile is further from its centre. */
export const TILE_RADIUS_METRES = TILE_METRES / Math.SQRT2;

export interface Tile {
  readonly centreX: number;
  readonly centreY: number;
  /** The numbers of its points. */
  readonly members: number[];
}

const tileOf = (metres: number): number => Math.floor(metres / TILE_METRES);

/** Points by the square of ground that they are over, so that a view's work doesn't grow with the map. */
export class Tiles {
  private readonly columns = new Map<number, Map<number, Tile>>();

  constructor(points: Float32Array) {
    for (let at = 0; at < points.length; at += 3) {
      const [i, j] = [tileOf(points[at]), tileOf(points[at + 1])];
      const column = this.columns.get(i) ?? new Map<number, Tile>();
      const tile = column.get(j) ?? { centreX: (i + 0.5) * TILE_METRES, centreY: (j + 0.5) * TILE_METRES, members: [] };
      if (tile.members.push(at / 3) === 1) this.columns.set(i, column.set(j, tile));
    }
  }

  around([x, y]: Vec3, metres: number): Tile[] {
    const tiles: Tile[] = [];
    for (let i = tileOf(x - metres); i <= tileOf(x + metres); i++) {
      const column = this.columns.get(i);
      for (let j = tileOf(y - metres); column && j <= tileOf(y + metres); j++) {
        const tile = column.get(j);
        if (tile) tiles.push(tile);
      }
    }
    return tiles;
  }
}
