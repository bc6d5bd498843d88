import { fromPlanar, invert, transformPoint, type Vec3 } from '../geometry/pose.js';
import { OBSTACLE_THRESHOLD, type OccupancyGrid, UNKNOWN_CELL } from '../map/map-source.js';
import type { World } from './world.js';

const WALL_HEIGHT_METRES = 2.5;

/** Calls `visit` with the start and end of each stretch of 0..count over which `holds` is true. */
function forEachRun(count: number, holds: (i: number) => boolean, visit: (start: number, end: number) => void): void {
  for (let start = 0; start < count; start++) {
    if (!holds(start)) continue;
    let end = start + 1;
    while (end < count && holds(end)) end++;
    visit(start, end);
    start = end;
  }
}

/** Raises a grid's obstacle cells into walls on a floor. Faces that line up are merged, and hidden ones left out. */
export function extrudeGrid(grid: OccupancyGrid): World {
  const { width, height, cells, cellMetres } = grid;
  const solid = (x: number, y: number): boolean =>
    x >= 0 && x < width && y >= 0 && y < height && cells[y * width + x] >= OBSTACLE_THRESHOLD;

  const vertices: number[] = [];
  const indices: number[] = [];
  const quad = (...corners: Vec3[]): void => {
    indices.push(...[0, 1, 2, 0, 2, 3].map((corner) => vertices.length / 3 + corner));
    for (const [x, y, z] of corners) vertices.push(x * cellMetres, y * cellMetres, z);
  };
  // The solid side is on the left, going from the first corner to the second.
  const wall = (x0: number, y0: number, x1: number, y1: number): void =>
    quad([x0, y0, 0], [x1, y1, 0], [x1, y1, WALL_HEIGHT_METRES], [x0, y0, WALL_HEIGHT_METRES]);
  const level = (x0: number, y0: number, x1: number, y1: number, z: number): void =>
    quad([x0, y0, z], [x1, y0, z], [x1, y1, z], [x0, y1, z]);

  for (let x = 0; x <= width; x++) {
    forEachRun(
      height,
      (y) => solid(x - 1, y) && !solid(x, y),
      (start, end) => wall(x, start, x, end),
    );
    forEachRun(
      height,
      (y) => solid(x, y) && !solid(x - 1, y),
      (start, end) => wall(x, end, x, start),
    );
  }
  // A top stays open, by the span of its run, for as long as the next row has the same run.
  let firstRowOfTop = new Map<number, number>();
  for (let y = 0; y <= height; y++) {
    forEachRun(
      width,
      (x) => solid(x, y) && !solid(x, y - 1),
      (start, end) => wall(start, y, end, y),
    );
    forEachRun(
      width,
      (x) => solid(x, y - 1) && !solid(x, y),
      (start, end) => wall(end, y, start, y),
    );
    const continued = new Map<number, number>();
    forEachRun(
      width,
      (x) => solid(x, y),
      (start, end) => {
        const span = end * width + start;
        continued.set(span, firstRowOfTop.get(span) ?? y);
      },
    );
    for (const [span, firstRow] of firstRowOfTop) {
      if (!continued.has(span)) level(span % width, firstRow, Math.floor(span / width), y, WALL_HEIGHT_METRES);
    }
    firstRowOfTop = continued;
  }
  level(0, 0, width, height, 0);

  const mesh = { vertices: Float32Array.from(vertices), indices: Uint32Array.from(indices) };
  const worldFromBody = fromPlanar(grid.mapFromGrid);
  const gridFromWorld = invert(worldFromBody);
  const isKnownFloor = (worldX: number, worldY: number): boolean => {
    const [x, y] = transformPoint(gridFromWorld, [worldX, worldY, 0]).map((metres) => Math.floor(metres / cellMetres));
    return x >= 0 && x < width && y >= 0 && y < height && cells[y * width + x] !== UNKNOWN_CELL;
  };
  return { bodies: [{ name: 'map', mesh, worldFromBody, retro: 0 }], isKnownFloor };
}
