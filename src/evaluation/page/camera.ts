// Which part of the map a canvas shows, and the gestures that change it.
import { listenForGestures, type Pixel, pixelOf } from './gestures.js';

export type Point = readonly [x: number, y: number, ...rest: number[]];

const PIXELS_PER_METRE = { least: 1e-3, most: 2000 };
const FIT = { marginPixels: 48, leastMetres: 8 };

export function spanOf(points: readonly Point[], axis: number): [low: number, high: number] {
  const values = Float64Array.from(points, (point) => point[axis]).sort();
  return [values[0], values[values.length - 1]];
}

export class Camera {
  x = 0;
  y = 0;
  pixelsPerMetre = 1;
  /** While it is set, zooming keeps the middle where it is. */
  isFollowing = false;
  /** What was fitted last, until the user moves the view. */
  private fitted?: readonly Point[];

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly on: { move(): void; drag(): void; click(place: Point): void },
  ) {
    this.listen();
    new ResizeObserver(() => (this.fitted ? this.fit(this.fitted) : on.move())).observe(canvas);
  }

  /** Worked out in doubles: a canvas's own transform is float32, which cannot hold UTM coordinates. */
  toScreen(x: number, y: number, { width, height }: { width: number; height: number }): [number, number] {
    return [width / 2 + (x - this.x) * this.pixelsPerMetre, height / 2 - (y - this.y) * this.pixelsPerMetre];
  }

  fit(points: readonly Point[]): void {
    const [alongX, alongY] = [this.canvas.clientWidth, this.canvas.clientHeight].map((pixels, axis) => {
      const [low, high] = spanOf(points, axis);
      const room = Math.max(pixels / 2, pixels - (1 + axis) * FIT.marginPixels);
      return { middle: (low + high) / 2, scale: room / Math.max(FIT.leastMetres, high - low) };
    });
    this.pixelsPerMetre = Math.max(PIXELS_PER_METRE.least, Math.min(alongX.scale, alongY.scale));
    this.centre(alongX.middle, alongY.middle);
    this.fitted = points;
  }

  centre(x: number, y: number): void {
    [this.x, this.y, this.fitted] = [x, y, undefined];
    this.on.move();
  }

  zoom(factor: number, [x, y]: Point = [this.x, this.y]): void {
    const before = this.pixelsPerMetre;
    this.pixelsPerMetre = Math.min(PIXELS_PER_METRE.most, Math.max(PIXELS_PER_METRE.least, before * factor));
    const shrink = before / this.pixelsPerMetre;
    this.centre(x + (this.x - x) * shrink, y + (this.y - y) * shrink);
  }

  private placeOf([left, top]: Pixel): Point {
    const { clientWidth, clientHeight } = this.canvas;
    const { x, y, pixelsPerMetre } = this;
    return [x + (left - clientWidth / 2) / pixelsPerMetre, y - (top - clientHeight / 2) / pixelsPerMetre];
  }

  private pan(from: Pixel, to: Pixel): void {
    this.centre(this.x + (from[0] - to[0]) / this.pixelsPerMetre, this.y - (from[1] - to[1]) / this.pixelsPerMetre);
  }

  private listen(): void {
    const { canvas } = this;
    const zoomAt = (factor: number, at: Pixel): void =>
      this.zoom(factor, this.isFollowing ? undefined : this.placeOf(at));
    listenForGestures(canvas, {
      tap: (at) => this.on.click(this.placeOf(at)),
      drag: (from, to) => {
        this.on.drag();
        this.pan(from, to);
      },
      pinch: (factor, from, to) => {
        zoomAt(factor, from);
        if (!this.isFollowing) this.pan(from, to);
      },
    });
    canvas.onwheel = (event) => {
      event.preventDefault();
      zoomAt(Math.exp(-event.deltaY / 500), pixelOf(canvas, event));
    };
  }
}
