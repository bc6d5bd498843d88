import { type Cloud, transformPoints } from '../geometry/cloud.js';
import { fromPlanar } from '../geometry/pose.js';
import { type MapSource, OBSTACLE_THRESHOLD, type OccupancyGrid } from './map-source.js';

function obstaclesOf({ width, cells, cellMetres, mapFromGrid }: OccupancyGrid, maxPoints: number): Cloud {
  let count = 0;
  for (let cell = 0; cell < cells.length; cell++) if (cells[cell] >= OBSTACLE_THRESHOLD) count++;
  const stride = Math.max(1, Math.ceil(count / maxPoints));
  const points = new Float32Array(3 * Math.ceil(count / stride));
  for (let cell = 0, seen = 0, at = 0; at < points.length; cell++) {
    if (cells[cell] < OBSTACLE_THRESHOLD || seen++ % stride !== 0) continue;
    points[at] = ((cell % width) + 0.5) * cellMetres;
    points[at + 1] = (Math.floor(cell / width) + 0.5) * cellMetres;
    at += 3;
  }
  const { x, y, yaw } = mapFromGrid;
  return { origin: [x, y, 0], points: transformPoints(fromPlanar({ x: 0, y: 0, yaw }), points, points) };
}

/** At most so many of a map's surface points, for display. */
export function outlineOf(map: MapSource, maxPoints: number): Cloud {
  if (map.kind === 'grid') return obstaclesOf(map, maxPoints);
  const count = map.points.length / 3;
  const stride = Math.max(1, Math.ceil(count / maxPoints));
  const points = new Float32Array(3 * Math.ceil(count / stride));
  for (let i = 0; i < points.length; i++) points[i] = map.points[(i - (i % 3)) * stride + (i % 3)];
  return { origin: map.origin, points };
}
