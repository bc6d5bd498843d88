// Drawing on a grid. Places are in cells, and cell (i, j) reaches from i to i + 1.
import { InputError } from '../errors.js';
import { fromPlanar, transformPoint } from '../geometry/pose.js';
import { MAX_GRID_CELLS, type OccupancyGrid, UNKNOWN_CELL } from '../map/map-source.js';

/** The cells from `left` and `bottom` up to, but without, `right` and `top`. */
export class CellBox {
  left = Infinity;
  bottom = Infinity;
  right = -Infinity;
  top = -Infinity;

  include(i: number, j: number, margin = 0): void {
    this.left = Math.min(this.left, i - margin);
    this.bottom = Math.min(this.bottom, j - margin);
    this.right = Math.max(this.right, i + 1 + margin);
    this.top = Math.max(this.top, j + 1 + margin);
  }
}

/** The grid over a box that holds all of it, with unknown cells round it. Each cell stays where it is on the map. */
export function extended(grid: OccupancyGrid, { left, bottom, right, top }: CellBox): OccupancyGrid {
  const { cellMetres, mapFromGrid } = grid;
  const [width, height] = [right - left, top - bottom];
  if (width * height > MAX_GRID_CELLS) {
    const size = `${width} x ${height} cells of ${cellMetres} m`;
    throw new InputError(`needs ${size}, over the limit of ${MAX_GRID_CELLS / 1e6} million: use a coarser resolution`);
  }
  const cells = new Int8Array(width * height).fill(UNKNOWN_CELL);
  for (let j = 0; j < grid.height; j++)
    cells.set(grid.cells.subarray(j * grid.width, (j + 1) * grid.width), (j - bottom) * width - left);
  const corner = transformPoint(fromPlanar(mapFromGrid), [left * cellMetres, bottom * cellMetres, 0]);
  const [x, y] = left === 0 && bottom === 0 ? corner : corner.map((metres) => Number(metres.toFixed(9)));
  return { ...grid, width, height, cells, mapFromGrid: { x, y, yaw: mapFromGrid.yaw } };
}

/** Visits each cell that a line crosses, from its start, while `visit` says so. */
export function traceLine(
  fromX: number,
  fromY: number,
  toX: number,
  toY: number,
  visit: (i: number, j: number) => boolean,
): void {
  let [i, j] = [Math.floor(fromX), Math.floor(fromY)];
  const [lastI, lastJ] = [Math.floor(toX), Math.floor(toY)];
  const [stepI, stepJ] = [toX < fromX ? -1 : 1, toY < fromY ? -1 : 1];
  const [perI, perJ] = [1 / Math.abs(toX - fromX), 1 / Math.abs(toY - fromY)];
  let nextI = (stepI > 0 ? i + 1 - fromX : fromX - i) * perI;
  let nextJ = (stepJ > 0 ? j + 1 - fromY : fromY - j) * perJ;
  while (visit(i, j) && (i !== lastI || j !== lastJ)) {
    if (j === lastJ || (i !== lastI && nextI < nextJ)) {
      i += stepI;
      nextI += perI;
    } else {
      j += stepJ;
      nextJ += perJ;
    }
  }
}

/** Sets each cell to `value` that is within `reach` cells of one with it, along both axes: a dilation, or an erosion. */
export function spread(mask: Uint8Array, width: number, reach: number, value: 0 | 1): Uint8Array {
  const height = mask.length / width;
  const sweep = (from: Uint8Array, lines: number, lineStep: number, length: number, step: number): Uint8Array => {
    const to = from.slice();
    for (let line = 0; line < lines; line++) {
      for (let k = 0, done = 0; k < length; k++) {
        if (from[line * lineStep + k * step] !== value) continue;
        const end = Math.min(length, k + reach + 1);
        for (done = Math.max(done, k - reach); done < end; done++) to[line * lineStep + done * step] = value;
      }
    }
    return to;
  };
  return sweep(sweep(mask, height, width, width, 1), width, 1, height, width);
}
