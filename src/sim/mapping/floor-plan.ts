import { InputError } from '../../errors.js';
import { FREE_CELL, OCCUPIED_CELL, type OccupancyGrid, UNKNOWN_CELL } from '../../map/map-source.js';
import { isInsideSolid, type Point2, type Segment, wallPhase } from './slice.js';

const MAX_CELLS = 200e6;
/** Open ground that is mapped around the outermost obstacles. */
const OPEN_MARGIN_METRES = 5;
const BORDER_METRES = 0.5;
/** A smaller enclosure is a crate or a cupboard. */
const MIN_ROOM_SQUARE_METRES = 4;
/** An enclosure with less of the world's area is a shed on an open site. */
const MIN_BUILDING_SHARE = 0.2;

const UNVISITED = 0;
const SURFACE = 1;
const OUTSIDE = 2;
const ENCLOSED = 3;
const REACHED = 4;

export interface FloorPlanOptions {
  readonly walls: readonly Segment[];
  /** A level slice, which tells a solid from a room. */
  readonly cut: readonly Segment[];
  readonly cellMetres: number;
  readonly start?: Point2;
}

interface Region {
  readonly seed: number;
  readonly squareMetres: number;
}

/** A level cut through a world, drawn into cells, in which the floor that a robot can reach is found by flooding. */
export class FloorPlan {
  private readonly cut: readonly Segment[];
  private readonly cellMetres: number;
  private readonly corner: Point2;
  private readonly width: number;
  private readonly height: number;
  private readonly cells: Uint8Array;
  private readonly builtSquareMetres: number;

  constructor({ walls, cut, cellMetres, start }: FloorPlanOptions) {
    this.cut = cut;
    this.cellMetres = cellMetres;
    const points = start ? [start, ...walls.flat()] : walls.flat();
    const [x, y] = ([0, 1] as const).map((axis) => {
      const min = points.reduce((least, point) => Math.min(least, point[axis]), Infinity);
      const max = points.reduce((most, point) => Math.max(most, point[axis]), -Infinity);
      const margin = Math.max(OPEN_MARGIN_METRES, 2 * cellMetres);
      const phase = Math.round(1000 * wallPhase(walls, axis, cellMetres)) / 1000;
      const corner = phase + (Math.floor((min - margin) / cellMetres) - 0.5) * cellMetres;
      return { corner, count: Math.ceil((max + margin - corner) / cellMetres), span: max - min };
    });
    if (!(x.count * y.count <= MAX_CELLS)) {
      throw new InputError(
        `${x.span.toFixed(0)} x ${y.span.toFixed(0)} m in cells of ${cellMetres} m is past the limit of ` +
          `${MAX_CELLS / 1e6} million cells; use a coarser resolution`,
      );
    }
    this.corner = [x.corner, y.corner];
    this.width = x.count;
    this.height = y.count;
    this.builtSquareMetres = x.span * y.span;
    this.cells = new Uint8Array(this.width * this.height);
    for (const segment of walls) this.draw(segment);
    this.flood(0, OUTSIDE);
    this.flood(start ? this.checkedStart(start) : this.likeliestStart(), REACHED);
  }

  /** Reached floor is free, the surfaces that border it are occupied, and the rest is unknown. */
  toGrid(isKnownFloor?: (x: number, y: number) => boolean): OccupancyGrid {
    const { cells, cellMetres } = this;
    let [left, right, bottom, top] = [this.width, 0, this.height, 0];
    for (let y = 0; y < this.height; y++) {
      const row = cells.subarray(y * this.width, (y + 1) * this.width);
      if (!row.includes(REACHED)) continue;
      [left, right] = [Math.min(left, row.indexOf(REACHED)), Math.max(right, row.lastIndexOf(REACHED))];
      [bottom, top] = [Math.min(bottom, y), y];
    }
    const border = 1 + Math.round(BORDER_METRES / cellMetres);
    [left, bottom] = [Math.max(0, left - border), Math.max(0, bottom - border)];
    const width = Math.min(this.width, right + border + 1) - left;
    const height = Math.min(this.height, top + border + 1) - bottom;

    const neighbours = [-this.width, 0, this.width].flatMap((row) => [row - 1, row, row + 1]);
    const occupancy = new Int8Array(width * height).fill(UNKNOWN_CELL);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const cell = (y + bottom) * this.width + x + left;
        if (cells[cell] === REACHED) {
          if (isKnownFloor?.(...this.centreOf(cell)) ?? true) occupancy[y * width + x] = FREE_CELL;
        } else if (cells[cell] === SURFACE && neighbours.some((step) => cells[cell + step] === REACHED)) {
          occupancy[y * width + x] = OCCUPIED_CELL;
        }
      }
    }
    const [x, y] = [left, bottom].map((count, axis) => Number((this.corner[axis] + count * cellMetres).toFixed(6)));
    return { kind: 'grid', width, height, cellMetres, mapFromGrid: { x, y, yaw: 0 }, cells: occupancy };
  }

  private inCells([x, y]: Point2): Point2 {
    return [(x - this.corner[0]) / this.cellMetres, (y - this.corner[1]) / this.cellMetres];
  }

  private cellAt(point: Point2): number | undefined {
    const [x, y] = this.inCells(point).map(Math.floor);
    return x >= 0 && x < this.width && y >= 0 && y < this.height ? y * this.width + x : undefined;
  }

  private centreOf(cell: number): Point2 {
    const [x, y] = [cell % this.width, Math.floor(cell / this.width)];
    return [this.corner[0] + (x + 0.5) * this.cellMetres, this.corner[1] + (y + 0.5) * this.cellMetres];
  }

  /** Marks every cell that the segment passes through, so that no flood slips past it. */
  private draw(segment: Segment): void {
    const [low, high] = segment.map((end) => this.inCells(end)).sort((a, b) => a[1] - b[1]);
    const xAt = (y: number): number => low[0] + ((y - low[1]) / (high[1] - low[1])) * (high[0] - low[0]);
    for (let y = Math.floor(low[1]); y <= high[1]; y++) {
      const enters = Math.floor(y <= low[1] ? low[0] : xAt(y));
      const leaves = Math.floor(y + 1 > high[1] ? high[0] : xAt(y + 1));
      this.cells.fill(
        SURFACE,
        y * this.width + Math.min(enters, leaves),
        y * this.width + Math.max(enters, leaves) + 1,
      );
    }
  }

  /** Relabels the region around `seed`, a run of cells at a time. */
  private flood(seed: number, label: number): Region {
    const { cells, width } = this;
    const old = cells[seed];
    const open = [seed];
    let count = 0;
    for (let cell = open.pop(); cell !== undefined; cell = open.pop()) {
      if (cells[cell] !== old) continue;
      const rowStart = cell - (cell % width);
      let [first, end] = [cell, cell + 1];
      while (first > rowStart && cells[first - 1] === old) first--;
      while (end < rowStart + width && cells[end] === old) end++;
      cells.fill(label, first, end);
      count += end - first;
      for (const step of [-width, width]) {
        if (first + step < 0 || first + step >= cells.length) continue;
        for (let next = first + step; next < end + step; next++) {
          if (cells[next] === old && (next === first + step || cells[next - 1] !== old)) open.push(next);
        }
      }
    }
    return { seed, squareMetres: count * this.cellMetres ** 2 };
  }

  private checkedStart(start: Point2): number {
    const cell = this.cellAt(start);
    if (cell !== undefined && this.cells[cell] !== SURFACE) return cell;
    throw new InputError(`the start (${start.join(', ')}) is on an obstacle`);
  }

  /** The room around the origin, where robots spawn; else the building that fills the world; else the open ground. */
  private likeliestStart(): number {
    const isRoom = ({ seed, squareMetres }: Region): boolean =>
      // A solid that is most of the world is a room drawn as one box.
      squareMetres >= Math.min(MIN_ROOM_SQUARE_METRES, this.builtSquareMetres / 2) &&
      (!isInsideSolid(this.cut, this.centreOf(seed)) ||
        squareMetres > Math.max(MIN_ROOM_SQUARE_METRES, this.builtSquareMetres / 2));

    const regions: Region[] = [];
    const origin = this.cellAt([0, 0]);
    if (origin !== undefined && this.cells[origin] === UNVISITED) {
      if (isRoom(this.flood(origin, ENCLOSED))) return origin;
    }
    for (let cell = this.cells.indexOf(UNVISITED); cell >= 0; cell = this.cells.indexOf(UNVISITED, cell)) {
      const region = this.flood(cell, ENCLOSED);
      if (region.squareMetres >= MIN_BUILDING_SHARE * this.builtSquareMetres) regions.push(region);
    }
    return regions.sort((a, b) => b.squareMetres - a.squareMetres).find(isRoom)?.seed ?? 0;
  }
}
