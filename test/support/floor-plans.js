// Floor plans as lists of [x0, y0, x1, y1] walls, with closed-form scans and the grids that a mapper would draw.
import { fromPlanar } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { prepareGrid } from '../../dist/map/grid-map.js';
import { GridMatcher } from '../../dist/matching/grid-matcher.js';

const ORIGIN = { x: 0, y: 0, yaw: 0 };

export const polygon = (corners) => corners.map((corner, i) => [...corner, ...corners[(i + 1) % corners.length]]);

export const rectangle = (x0, y0, x1, y1) =>
  polygon([
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ]);

export const circle = (x, y, radius, sides = 12) =>
  polygon(Array.from({ length: sides }, (_, i) => moved({ x, y, yaw: (2 * Math.PI * i) / sides }, radius, 0)));

export const moved = (by, x, y) => [
  by.x + Math.cos(by.yaw) * x - Math.sin(by.yaw) * y,
  by.y + Math.sin(by.yaw) * x + Math.cos(by.yaw) * y,
];

export const movedWalls = (by, walls) => walls.map(([x0, y0, x1, y1]) => [...moved(by, x0, y0), ...moved(by, x1, y1)]);

/** A hall with boxes at random, no two places alike. `randomPose` stands clear of them. */
export function furnishedHall(seed, { width = 20, height = 14, boxCount = 14 } = {}) {
  const random = new Random(seed);
  const anywhere = () => ({
    x: random.uniform(1, width - 1),
    y: random.uniform(1, height - 1),
    yaw: random.uniform(-3.1, 3.1),
  });
  const places = Array.from({ length: boxCount }, anywhere);
  const boxes = places.map((place) => movedWalls(place, rectangle(-0.7, -random.uniform(0.2, 0.6), 0.7, 0.3)));
  const outline = rectangle(0, 0, width, height);
  const randomPose = () => {
    const pose = anywhere();
    return places.some(({ x, y }) => Math.hypot(x - pose.x, y - pose.y) < 1.4) ? randomPose() : pose;
  };
  return { walls: [...outline, ...boxes.flat()], outline, boxes, randomPose };
}

/** Free but for the cells that walls cross. Its axes are the plan's. */
export function gridOf(walls, { cellMetres = 0.05, mapFromPlan = ORIGIN } = {}) {
  const span = (axis) => {
    const values = walls.flatMap((wall) => [wall[axis], wall[axis + 2]]);
    // Walls at round coordinates then run through the middles of cells.
    const low = (Math.floor(values.reduce((a, b) => Math.min(a, b)) / cellMetres) - 2.5) * cellMetres;
    return [low, Math.ceil((values.reduce((a, b) => Math.max(a, b)) - low) / cellMetres) + 2];
  };
  const [[left, width], [bottom, height]] = [span(0), span(1)];
  const cells = new Int8Array(width * height);
  for (const [x0, y0, x1, y1] of walls) {
    const steps = Math.ceil((3 * Math.hypot(x1 - x0, y1 - y0)) / cellMetres);
    for (let i = 0; i <= steps; i++) {
      const column = Math.floor((x0 + ((x1 - x0) * i) / steps - left) / cellMetres);
      cells[Math.floor((y0 + ((y1 - y0) * i) / steps - bottom) / cellMetres) * width + column] = 100;
    }
  }
  const [x, y] = moved(mapFromPlan, left, bottom);
  return { kind: 'grid', width, height, cellMetres, mapFromGrid: { x, y, yaw: mapFromPlan.yaw }, cells };
}

export const matcherOf = (walls, options) => new GridMatcher(prepareGrid(gridOf(walls, options)));

export function rangeToWalls(walls, [x, y], [dx, dy]) {
  let nearest = Infinity;
  for (const [x0, y0, x1, y1] of walls) {
    const determinant = dx * (y1 - y0) - dy * (x1 - x0);
    const range = ((x0 - x) * (y1 - y0) - (y0 - y) * (x1 - x0)) / determinant;
    const share = ((x0 - x) * dy - (y0 - y) * dx) / determinant;
    if (range > 0 && share >= 0 && share <= 1) nearest = Math.min(nearest, range);
  }
  return nearest;
}

/** What a LiDAR at `sensor` on a base at `pose` sees, in the base frame. */
export function scanOf(walls, pose, options = {}) {
  const { beams = 360, view = 2 * Math.PI, reach = 30, noise = 0.01, seed = 1, sensor = [0, 0] } = options;
  const random = new Random(seed);
  const [x, y] = moved(pose, ...sensor);
  const points = [];
  for (let i = 0; i < beams; i++) {
    const bearing = view * ((i + 0.5) / beams - 0.5);
    let range = rangeToWalls(walls, [x, y], [Math.cos(pose.yaw + bearing), Math.sin(pose.yaw + bearing)]);
    if (range > reach) continue;
    range += random.gaussian(noise);
    points.push(sensor[0] + range * Math.cos(bearing), sensor[1] + range * Math.sin(bearing), 0);
  }
  return { points: Float32Array.from(points), sensorPosition: [...sensor, 0] };
}

/** People who stand round a pose and hide about half its view. */
export function crowdRound(pose, seed) {
  const random = new Random(seed);
  return Array.from({ length: 14 }, () => {
    const [x, y] = moved({ ...pose, yaw: random.uniform(0, 2 * Math.PI) }, random.uniform(0.8, 2.5), 0);
    return circle(x, y, 0.22);
  }).flat();
}

/** A window whose centre is off a pose by x, y and yaw. */
export const windowOff = (pose, [x, y, yaw], metres, radians) => ({
  mapFromBase: fromPlanar({ x: pose.x + x, y: pose.y + y, yaw: pose.yaw + yaw }),
  metres,
  radians,
});
