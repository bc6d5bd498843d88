// Which part of the map a canvas shows, and the gestures that change it.

export type Point = readonly [x: number, y: number, ...rest: number[]];

const PIXELS_PER_METRE = { least: 1e-3, most: 2000 };
const FIT = { marginPixels: 48, leastMetres: 8 };
const CLICK_PIXELS = 4;

export function spanOf(points: readonly Point[], axis: number): [low: number, high: number] {
  const values = Float64Array.from(points, (point) => point[axis]).sort();
  return [values[0], values[values.length - 1]];
}

export class Camera {
  x = 0;
  y = 0;
  pixelsPerMetre = 1;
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

  private placeOf({ offsetX, offsetY }: MouseEvent): Point {
    const { clientWidth, clientHeight } = this.canvas;
    const { x, y, pixelsPerMetre } = this;
    return [x + (offsetX - clientWidth / 2) / pixelsPerMetre, y - (offsetY - clientHeight / 2) / pixelsPerMetre];
  }

  private listen(): void {
    const { canvas } = this;
    let held: { start: PointerEvent; place: Point; dragged: boolean } | undefined;
    canvas.onpointerdown = (start) => {
      canvas.setPointerCapture(start.pointerId);
      held = { start, place: this.placeOf(start), dragged: false };
    };
    canvas.onpointermove = (event) => {
      if (held?.start.pointerId !== event.pointerId) return;
      held.dragged ||= Math.hypot(event.x - held.start.x, event.y - held.start.y) > CLICK_PIXELS;
      if (!held.dragged) return;
      const [x, y] = this.placeOf(event);
      this.on.drag();
      this.centre(this.x + held.place[0] - x, this.y + held.place[1] - y);
    };
    canvas.onpointerup = () => {
      if (held && !held.dragged) this.on.click(held.place);
    };
    canvas.onlostpointercapture = () => (held = undefined);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 500), this.placeOf(event));
    };
  }
}
