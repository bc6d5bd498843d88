// An endless tour of the free space. Stops are spread over the floor; the robot drives to the nearest one that it
// has not yet passed, by a way that keeps from walls, and steers by pure pursuit (Coulter, 1992).
import { InputError } from '../errors.js';
import { type PlanarPose, wrapAngle } from '../geometry/pose.js';
import { clamp, clampMagnitude } from '../geometry/scalars.js';
import { AT_REST, type Velocity } from './drive.js';
import { type Driver, type DrivenRobot, type GapToOthers } from './driven-robot.js';
import { type DrivingArea, ROBOT_RADIUS_METRES } from './driving-area.js';
import { type Point, roundFootprint } from './footprint.js';

/** The narrowest way that a tour takes leaves this much on each side. */
const SPARE_METRES = 0.1;
/** Further from a wall than this is no better. */
const ROOMY_METRES = 1.2;
const STOP_COUNT = 24;
const MAX_TURN_RATE = 1.2;
/** The speed from which it can stop within its look-ahead, and the braking that it counts on, in SI units. */
const SAFE_SPEED = 1;
const DECELERATION = 1;
/** Longer than turning round takes. */
const STALLED_STEPS = 250;
/** How long it waits for another robot or an obstacle to make way, and how far it then looks round it. */
const HELD_UP_STEPS = 25;
const DETOUR_METRES = 3;

const metresApart = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

/** The cells that a robot can drive to from `start`. */
function regionAround(area: DrivingArea, start: number, clearanceMetres: number): number[] {
  const region: number[] = [];
  area.flood(
    [start],
    (cell) => Number(area.isOpen(cell, clearanceMetres)),
    (cell) => region.push(cell) < 0,
  );
  return region;
}

function largestRegion(area: DrivingArea, clearanceMetres: number): number[] {
  const unseen = Uint8Array.from(area.clearances, (_, cell) => Number(area.isOpen(cell, clearanceMetres)));
  let left = unseen.reduce((sum, open) => sum + open, 0);
  let largest: number[] = [];
  while (left > largest.length) {
    const region = regionAround(area, unseen.indexOf(1), clearanceMetres);
    for (const cell of region) unseen[cell] = 0;
    left -= region.length;
    if (region.length > largest.length) largest = region;
  }
  return largest;
}

/** The roomiest cell of each square of a lattice, the one nearest its middle among equals. */
function spreadStops(area: DrivingArea, region: readonly number[]): number[] {
  const { width, cellMetres } = area.grid;
  const side = Math.ceil(Math.max(Math.sqrt(region.length / STOP_COUNT), 1.5 / cellMetres));
  const squares = new Map<number, { cell: number; merit: number }>();
  for (const cell of region) {
    const [x, y] = [(cell % width) / side, Math.floor(cell / width) / side];
    const merit = Math.min(area.clearances[cell], ROOMY_METRES) - 0.1 * Math.hypot((x % 1) - 0.5, (y % 1) - 0.5);
    const square = Math.floor(y) * width + Math.floor(x);
    if (merit > (squares.get(square)?.merit ?? -Infinity)) squares.set(square, { cell, merit });
  }
  return [...squares.values()].map(({ cell }) => cell);
}

/** Roomy places spread over the largest open part of the floor, nearest the world's origin first. */
export function openPlaces(area: DrivingArea, radiusMetres = ROBOT_RADIUS_METRES): PlanarPose[] {
  const clearanceMetres = radiusMetres + SPARE_METRES;
  const stops = spreadStops(area, largestRegion(area, clearanceMetres));
  const roomiest = Math.max(...stops.map((cell) => area.clearances[cell]));
  const places = stops
    .filter((cell) => area.clearances[cell] >= 0.7 * Math.min(roomiest, ROOMY_METRES))
    .map((cell) => ({ ...area.centreOf(cell), yaw: 0 }));
  if (places.length === 0)
    throw new InputError(`no floor is ${(2 * clearanceMetres).toFixed(1)} m wide, as the robot needs`);
  return places.sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));
}

/** How long a tour takes to pass every stop once, in whole seconds, up to a limit. It drives the robot to find out. */
export function lapSeconds(robot: DrivenRobot, limitSeconds: number): number {
  const tour = robot.driver;
  if (!(tour instanceof Tour)) return 0;
  let seconds = 0;
  while (tour.laps === 0 && seconds < limitSeconds) robot.poseAt(++seconds);
  return seconds;
}

export class Tour implements Driver {
  /** How many times every stop has been passed. */
  laps = 0;
  private stops: number[] = [];
  private readonly ahead = new Set<number>();
  /** What is left of the way to the next stop, last point first. */
  private way: Point[] = [];
  private previous?: Point;
  private stillSteps = 0;
  private heldUpSteps = 0;
  private seconds = 0;
  private readonly clearanceMetres: number;

  constructor(
    private readonly area: DrivingArea,
    private readonly speed = 1,
    /** Of the circle in which the robot turns. */
    private readonly radiusMetres = ROBOT_RADIUS_METRES,
    private readonly gapToOthers?: GapToOthers,
  ) {
    this.clearanceMetres = radiusMetres + SPARE_METRES;
  }

  steer(pose: PlanarPose, seconds: number): Velocity {
    const { area } = this;
    this.seconds = seconds;
    if (!this.previous || metresApart(pose, this.previous) > this.clearanceMetres) this.beginAt(pose);
    this.stillSteps = this.previous && metresApart(pose, this.previous) < 1e-4 ? this.stillSteps + 1 : 0;
    this.previous = pose;
    // Off its way, with a wall between: find another from here.
    if (this.stillSteps % STALLED_STEPS === STALLED_STEPS - 1) this.way = [];
    const toOthers = this.metresToOthers(pose);
    this.heldUpSteps = this.stillSteps > 0 && toOthers < this.clearanceMetres ? this.heldUpSteps + 1 : 0;
    if (this.heldUpSteps % STALLED_STEPS === HELD_UP_STEPS) this.way = [];

    // Aiming no further than the nearest wall, it can't cut a corner through one.
    const room = Math.min(area.clearanceAt(pose), toOthers) - this.radiusMetres;
    const reachMetres = Math.max(Math.min(room, this.speed), 0.15, area.grid.cellMetres);
    if (this.way.length === 0 && this.stops.length > 1) this.way = this.wayToNextStop(pose);
    let aim = this.way.at(-1);
    while (aim && metresApart(pose, aim) < reachMetres) {
      this.way.pop();
      aim = this.way.at(-1);
    }
    if (!aim) return AT_REST;

    const bearing = wrapAngle(Math.atan2(aim.y - pose.y, aim.x - pose.x) - pose.yaw);
    const linear = Math.min(this.speedForWayAhead(pose), 2 * reachMetres) * Math.max(0, 1 - bearing ** 2);
    return { linear, angular: clampMagnitude(3 * bearing, MAX_TURN_RATE) };
  }

  /** Slow enough to brake in time for the narrows ahead, and for the stop, where it may turn. */
  private speedForWayAhead(pose: Point): number {
    let { speed } = this;
    for (let i = this.way.length - 1; i >= 0 && speed > SAFE_SPEED; i--) {
      const brakingSquare = 2 * DECELERATION * metresApart(pose, this.way[i]);
      if (brakingSquare > speed ** 2) break;
      const there = i === 0 ? 0 : this.area.clearanceAt(this.way[i]) - this.radiusMetres;
      speed = Math.min(speed, Math.max(SAFE_SPEED, Math.sqrt(there ** 2 + brakingSquare)));
    }
    return speed;
  }

  /** Infinity where none is near enough to matter. */
  private metresToOthers(point: Point): number {
    const withinMetres = ROOMY_METRES + this.radiusMetres;
    const metres = this.gapToOthers?.(roundFootprint(0, point), this.seconds, withinMetres) ?? Infinity;
    return metres < withinMetres ? metres : Infinity;
  }

  /** At the start, and after a teleport. */
  private beginAt(pose: Point): void {
    this.way = [];
    this.stops = [];
    this.ahead.clear();
    const entry = this.search(pose, (cell) => this.area.isOpen(cell, this.clearanceMetres)).at(0);
    if (entry !== undefined) this.stops = spreadStops(this.area, regionAround(this.area, entry, this.clearanceMetres));
    if (this.stops.length <= 1) this.laps++;
    for (const stop of this.stops) this.ahead.add(stop);
  }

  private wayToNextStop(pose: Point): Point[] {
    const { area, ahead } = this;
    if (ahead.size === 0) {
      this.laps++;
      for (const stop of this.stops) ahead.add(stop);
    }
    const way = this.search(pose, (cell) => ahead.has(cell)).map((cell) => area.centreOf(cell));
    if (way.length === 0) ahead.clear();
    for (const stop of ahead) {
      const centre = area.centreOf(stop);
      if (way.some((point) => metresApart(point, centre) <= Math.min(area.clearances[stop], ROOMY_METRES) / 2))
        ahead.delete(stop);
    }
    return way;
  }

  /** The cells from the cheapest goal back to `from`. It may leave a tight spot, but enters none. */
  private search(from: Point, isGoal: (cell: number) => boolean): number[] {
    const { area } = this;
    const start = area.cellAt(from);
    if (start === undefined) return [];
    const { clearances } = area;
    const startMetres = Math.max(clearances[start], area.grid.cellMetres / 2);
    let current = start;
    const startToOthers = this.metresToOthers(from);
    const rooms = new Map<number, number>();
    const { width, cellMetres } = area.grid;
    const isNear = (cell: number): boolean =>
      Math.max(Math.abs((cell % width) - (start % width)), Math.abs(cell - start) / width) * cellMetres < DETOUR_METRES;
    const roomAt = (cell: number): number => {
      if (startToOthers === Infinity || !isNear(cell)) return clearances[cell];
      let room = rooms.get(cell);
      if (room === undefined) {
        const toOthers = this.metresToOthers(area.centreOf(cell));
        room = toOthers < Math.min(this.clearanceMetres, startToOthers) ? 0 : Math.min(clearances[cell], toOthers);
        rooms.set(cell, room);
      }
      return room;
    };
    const weightOf = (room: number): number =>
      room > 0 ? Math.ceil((ROOMY_METRES / clamp(room, cellMetres / 2, ROOMY_METRES)) ** 2) : 0;
    const weight = (cell: number): number =>
      area.isOpen(cell, this.clearanceMetres) ||
      (!area.isOpen(current, this.clearanceMetres) && clearances[cell] >= startMetres)
        ? weightOf(roomAt(cell))
        : 0;
    const { parents } = area.flood([start], weight, (cell) => isGoal((current = cell)));
    const cells: number[] = [];
    if (isGoal(current)) for (let cell = current; cell >= 0; cell = parents[cell]) cells.push(cell);
    return cells;
  }
}
