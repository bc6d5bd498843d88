// The occupancy grid that a level laser would have mapped, cut from a point map.
import { InputError } from '../../errors.js';
import type { Cloud } from '../../geometry/cloud.js';
import { FREE_CELL, OCCUPIED_CELL, type OccupancyGrid } from '../../map/map-source.js';
import { CellBox, extended, spread, traceLine } from '../cells.js';
import { selectPoints, Voxels } from '../voxels.js';
import { Ground } from './ground.js';

/** The cut takes what is within this of the laser's height. Where points are sparse, it reaches further up. */
const HALF_SLICE_METRES = 0.1;
/** Points this near to the ground are the ground, unless the cut is lower still. */
const GROUND_METRES = 0.12;
/** In spacings, how far apart two points of one wall may be, and how wide a hole in the floor's points is only a gap. */
const JOINED = { wall: 1.5, floor: 4 };
/** A gap that is wider by so little is a missing point, and no way for a robot. */
const NO_WAY_METRES = 0.08;

export interface CutOptions {
  readonly cellMetres: number;
  /** Above the ground. */
  readonly heightMetres: number;
  /** Of the cloud's points. */
  readonly spacingMetres: number;
}

/** Free cells are those where the cloud has ground. The grid has the cloud's x and y. Thin a dense cloud first. */
export function cutGrid({ origin, points }: Cloud, options: CutOptions): OccupancyGrid {
  const { cellMetres, heightMetres, spacingMetres } = options;
  const ground = new Ground(points, spacingMetres);
  const between = (low: number, high: number): Voxels => {
    const layer = selectPoints(points, (i) => {
      const above = points[3 * i + 2] - ground.heightAt(points[3 * i], points[3 * i + 1]);
      return above > low && above <= high;
    });
    return new Voxels(cellMetres).addAll(layer.map((metres, at) => (at % 3 === 2 ? 0 : metres)));
  };
  const groundMetres = Math.min(GROUND_METRES, heightMetres / 2);
  const low = Math.max(groundMetres, heightMetres - HALF_SLICE_METRES);
  const walls = between(low, low + 2 * Math.max(HALF_SLICE_METRES, spacingMetres));
  const floor = between(-groundMetres, groundMetres);
  if (walls.count === 0) throw new InputError(`nothing stands ${heightMetres} m above the ground to be mapped`);

  const gapCells = Math.ceil((JOINED.floor * spacingMetres) / cellMetres / 2);
  const box = new CellBox();
  for (const layer of [walls, floor])
    for (let cell = 0; cell < layer.count; cell++)
      box.include(layer.place(cell, 0), layer.place(cell, 1), gapCells + 1);
  const mapFromGrid = { x: origin[0], y: origin[1], yaw: 0 };
  const grid = extended({ kind: 'grid', width: 0, height: 0, cellMetres, mapFromGrid, cells: new Int8Array() }, box);
  const cellAt = (i: number, j: number): number => (j - box.bottom) * grid.width + i - box.left;

  const isFloor = new Uint8Array(grid.cells.length);
  // Walls count, so that the floor reaches up to them.
  for (const layer of [walls, floor])
    for (let cell = 0; cell < layer.count; cell++) isFloor[cellAt(layer.place(cell, 0), layer.place(cell, 1))] = 1;
  spread(spread(isFloor, grid.width, gapCells, 1), grid.width, gapCells, 0).forEach((isFree, cell) => {
    if (isFree) grid.cells[cell] = FREE_CELL;
  });
  drawWalls(walls, JOINED.wall * spacingMetres + NO_WAY_METRES, (i, j) => (grid.cells[cellAt(i, j)] = OCCUPIED_CELL));
  return grid;
}

/** Points are often sparser than cells, and a planner would find ways between them, so neighbours are joined. */
function drawWalls(walls: Voxels, joinedMetres: number, draw: (i: number, j: number) => void): void {
  const inCells = walls.centroids.map((metres) => metres / walls.metres);
  const reach = joinedMetres / walls.metres;
  for (let cell = 0; cell < walls.count; cell++) {
    draw(walls.place(cell, 0), walls.place(cell, 1));
    const [x, y] = inCells.subarray(3 * cell);
    for (const other of walls.around(cell, Math.ceil(reach), 0)) {
      const [u, v] = inCells.subarray(3 * other);
      if (other < cell || Math.hypot(u - x, v - y) > reach) continue;
      traceLine(x, y, u, v, (i, j) => {
        draw(i, j);
        return true;
      });
    }
  }
}
