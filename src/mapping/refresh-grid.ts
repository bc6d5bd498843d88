import { fromPlanar } from '../geometry/pose.js';
import { FREE_CELL, OBSTACLE_THRESHOLD, OCCUPIED_CELL, type OccupancyGrid, UNKNOWN_CELL } from '../map/map-source.js';
import { CellBox, extended, spread, traceLine } from './cells.js';
import { onSite, type Site } from './survey/site.js';
import type { Survey } from './survey/survey.js';
import { Verdict } from './survey/verdicts.js';
import type { Views } from './view.js';

/** No LiDAR sees into a solid, so a black block this thick was painted, as a keep-out zone is. */
const PAINTED_METRES = 0.5;

const paintedCells = (isObstacle: Uint8Array, { width, cellMetres }: OccupancyGrid): Uint8Array => {
  const reach = Math.max(2, Math.round(PAINTED_METRES / cellMetres / 2));
  return spread(spread(isObstacle, width, reach, 0), width, reach, 1);
};

export function siteOfGrid(grid: OccupancyGrid): Site {
  const { width, cells, cellMetres, mapFromGrid } = grid;
  const isObstacle = new Uint8Array(cells.length);
  for (let cell = 0; cell < cells.length; cell++) if (cells[cell] >= OBSTACLE_THRESHOLD) isObstacle[cell] = 1;
  const isPainted = paintedCells(isObstacle, grid);
  const centres: number[] = [];
  for (let cell = 0; cell < cells.length; cell++) {
    if (isObstacle[cell] && !isPainted[cell])
      centres.push(((cell % width) + 0.5) * cellMetres, (Math.floor(cell / width) + 0.5) * cellMetres, 0);
  }
  return {
    planar: true,
    voxelMetres: cellMetres,
    mapFromSite: fromPlanar(mapFromGrid),
    surfaces: Float32Array.from(centres),
    isOffLimits(x, y) {
      const [i, j] = [Math.floor(x / cellMetres), Math.floor(y / cellMetres)];
      return i >= 0 && i < width && isPainted[j * width + i] === 1;
    },
  };
}

/** The old grid with the survey's verdicts, grown to hold them. Unknown cells that beams crossed become free. */
export async function refreshGrid(old: OccupancyGrid, site: Site, found: Survey, views: Views): Promise<OccupancyGrid> {
  const { voxels, verdicts } = found;
  const { cellMetres } = old;
  const box = Object.assign(new CellBox(), found.pathBox);
  if (old.cells.length > 0) box.include(0, 0);
  if (old.cells.length > 0) box.include(old.width - 1, old.height - 1);
  verdicts.forEach((verdict, voxel) => {
    if (verdict === Verdict.Added) box.include(voxels.place(voxel, 0), voxels.place(voxel, 1), 1);
  });
  const grid = extended(old, box);
  const { width, height, cells } = grid;
  const cellAt = (i: number, j: number): number => {
    const [column, row] = [i - box.left, j - box.bottom];
    return column >= 0 && column < width && row >= 0 && row < height ? row * width + column : -1;
  };

  const stopsBeams = new Uint8Array(cells.length);
  verdicts.forEach((verdict, voxel) => {
    const cell = cellAt(voxels.place(voxel, 0), voxels.place(voxel, 1));
    if (verdict === Verdict.Added) cells[cell] = OCCUPIED_CELL;
    else if (verdict === Verdict.Cleared) cells[cell] = FREE_CELL;
    if (verdict !== Verdict.None && verdict !== Verdict.Cleared) stopsBeams[cell] = 1;
  });
  // A beam ends at the first surface, so that a mirror or a slip of the pose frees nothing behind a wall.
  const cross = (i: number, j: number): boolean => {
    const cell = cellAt(i, j);
    if (cell < 0 || stopsBeams[cell]) return false;
    if (cells[cell] === UNKNOWN_CELL) cells[cell] = FREE_CELL;
    return true;
  };
  for await (const view of views()) {
    const { siteFromSensor, returns } = onSite(site, view);
    const [x, y] = siteFromSensor.position.map((metres) => metres / cellMetres);
    for (let at = 0; at < returns.length; at += 3)
      traceLine(x, y, returns[at] / cellMetres, returns[at + 1] / cellMetres, cross);
  }
  return grid;
}
