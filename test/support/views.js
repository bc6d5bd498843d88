// Views of floor plans and of boxes, worked out in closed form.
import { fromPlanar, rotate } from '../../dist/geometry/pose.js';
import { rangeToWalls, rectangle } from './floor-plans.js';

export const square = (x, y, side) => rectangle(x - side / 2, y - side / 2, x + side / 2, y + side / 2);

/** `rangeAlong(position, direction)` is in the map. What is past `reachMetres` gives no return. */
export function viewOf(rangeAlong, mapFromSensor, { elevations = [0], reachMetres = 20, travelMetres = 0 } = {}) {
  const points = [];
  for (const elevation of elevations) {
    for (let degrees = 0.25; degrees < 360; degrees++) {
      const [azimuth, level] = [(degrees * Math.PI) / 180, Math.cos(elevation)];
      const direction = [level * Math.cos(azimuth), level * Math.sin(azimuth), Math.sin(elevation)];
      const range = rangeAlong(mapFromSensor.position, rotate(mapFromSensor.orientation, direction));
      if (range < reachMetres) points.push(...direction.map((part) => part * range));
    }
  }
  return { lidar: 0, travelMetres, mapFromSensor, points: () => Float32Array.from(points) };
}

export const planView = (walls, pose, options) =>
  viewOf((position, direction) => rangeToWalls(walls, position, direction), fromPlanar(pose), options);

/** To a box from outside it, given as its low and high corners. */
export function rangeToBox([low, high], position, direction) {
  const spans = [0, 1, 2].map((k) => [low[k], high[k]].map((face) => (face - position[k]) / direction[k]));
  const [enters, leaves] = [
    Math.max(...spans.map((s) => Math.min(...s))),
    Math.min(...spans.map((s) => Math.max(...s))),
  ];
  return enters > 0 && enters < leaves ? enters : Infinity;
}

/** How far a place is from the nearest wall. */
export const metresToWalls = (walls, [x, y]) =>
  Math.min(
    ...walls.map(([x0, y0, x1, y1]) => {
      const [dx, dy] = [x1 - x0, y1 - y0];
      const share = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)));
      return Math.hypot(x0 + share * dx - x, y0 + share * dy - y);
    }),
  );
