// The map with the paths, and on it one scan with its poses.
import type { PlanarPose } from '../../geometry/pose.js';
import { Camera, type Point, spanOf } from './camera.js';
import { COLOURS, confidenceColour } from './colours.js';
import type { Frame, PathPoint, ReportData } from './data.js';
import { byId, contextOf } from './dom.js';

const PICK_PIXELS = 14;
const SURROUNDINGS_METRES = 35;
const SCALE_BAR_PIXELS = 120;
const LEAST_STALE_PIXELS = 2;

const bytesOf = (base64: string): DataView =>
  new DataView(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);

const placeOf = (frame?: Frame): PlanarPose | undefined => frame?.pose ?? frame?.hypotheses.at(0);

/** The path, with as much of the map as lies near it. */
function openingView({ paths: { ours }, map: { corners } }: ReportData): Point[] {
  if (ours.length === 0) return corners;
  const near = (value: number, [low, high]: [number, number]): number =>
    Math.min(high + SURROUNDINGS_METRES, Math.max(low - SURROUNDINGS_METRES, value));
  const [alongX, alongY] = [spanOf(ours, 0), spanOf(ours, 1)];
  return [...ours, ...corners.map(([x, y]): Point => [near(x, alongX), near(y, alongY)])];
}

export class MapView {
  private readonly canvas = byId<HTMLCanvasElement>('map');
  private readonly pen = contextOf(this.canvas);
  private readonly image = new Image();
  private readonly camera: Camera;
  private readonly losses: Point[];
  private readonly stale: { readonly colour: string; readonly pixels: DataView }[] = [];
  private showsStale = true;
  private size = { width: 0, height: 0 };
  private frame?: Frame;
  private drawPending = false;

  constructor(
    private readonly data: ReportData,
    private readonly seek: (seconds: number) => void,
  ) {
    const camera = (this.camera = new Camera(this.canvas, {
      move: () => this.drawSoon(),
      drag: () => this.follow(false),
      click: (place) => this.pick(place),
    }));
    const fit = (points: readonly Point[]): void => {
      this.follow(false);
      camera.fit(points.length > 0 ? points : data.map.corners);
    };
    byId('fit-map').onclick = () => fit([]);
    byId('fit-path').onclick = () => fit(data.paths.ours);
    byId('zoom-in').onclick = () => camera.zoom(1.5);
    byId('zoom-out').onclick = () => camera.zoom(1 / 1.5);
    byId('follow').onclick = () => this.follow(!camera.isFollowing);
    for (const kind of ['added', 'cleared'] as const)
      if (data.stale) this.stale.push({ colour: COLOURS[kind], pixels: bytesOf(data.stale[kind].pixels) });
    byId('stale').hidden = !data.stale;
    byId('stale').onclick = () => {
      byId('stale').setAttribute('aria-pressed', String((this.showsStale = !this.showsStale)));
      this.drawSoon();
    };
    this.image.onload = () => this.drawSoon();
    this.image.src = data.map.url;
    this.losses = data.events
      .filter(({ kind }) => kind === 'lost')
      .map((event) => data.paths.ours.findLast(([, , , seconds]) => seconds < event.seconds))
      .filter((point) => point !== undefined);
    fit(openingView(data));
  }

  show(frame: Frame): void {
    this.frame = frame;
    const place = placeOf(frame);
    if (place && this.camera.isFollowing) this.camera.centre(place.x, place.y);
    this.drawSoon();
  }

  /** Moves the view if the robot is out of it. Playing never does, since that would undo the user's pan. */
  reveal(): void {
    const place = placeOf(this.frame);
    if (!place) return;
    const [x, y] = this.toScreen(place.x, place.y);
    if (x < 0 || y < 0 || x > this.size.width || y > this.size.height) this.camera.centre(place.x, place.y);
  }

  private follow(on: boolean): void {
    this.camera.isFollowing = on;
    byId('follow').setAttribute('aria-pressed', String(on));
    if (on && this.frame) this.show(this.frame);
  }

  private pick([x, y]: Point): void {
    let reach = PICK_PIXELS / this.camera.pixelsPerMetre;
    let nearest: number | undefined;
    for (const [px, py, , seconds] of this.data.paths.ours) {
      const metres = Math.hypot(px - x, py - y);
      if (metres < reach) [reach, nearest] = [metres, seconds];
    }
    if (nearest !== undefined) this.seek(nearest);
  }

  private toScreen(x: number, y: number): [number, number] {
    return this.camera.toScreen(x, y, this.size);
  }

  private drawSoon(): void {
    if (this.drawPending) return;
    this.drawPending = true;
    requestAnimationFrame(() => {
      this.drawPending = false;
      this.draw();
    });
  }

  private draw(): void {
    const { canvas, pen, frame } = this;
    const { paths } = this.data;
    this.size = { width: canvas.clientWidth, height: canvas.clientHeight };
    canvas.width = this.size.width * devicePixelRatio;
    canvas.height = this.size.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = 'round';
    this.drawMap();
    if (this.showsStale) this.drawStale();
    const place = placeOf(frame);
    if (frame && place) this.drawScan(frame.points, place, frame.pose ? COLOURS.scan : COLOURS.hypothesis);
    this.drawPath(paths.reference, 5.5, () => COLOURS.referenceHalo);
    this.drawPath(paths.other, 1.5, () => COLOURS.other);
    this.drawPath(paths.ours, 2.2, confidenceColour);
    this.drawLosses();
    if (frame) this.drawPoses(frame);
    this.drawScaleBar();
  }

  /** Draws in a pose's own frame, with units of so many pixels. */
  private within({ x, y, yaw }: PlanarPose, pixelsPerUnit: number, draw: () => void): void {
    this.pen.save();
    this.pen.translate(...this.toScreen(x, y));
    this.pen.scale(pixelsPerUnit, -pixelsPerUnit);
    this.pen.rotate(yaw);
    draw();
    this.pen.restore();
  }

  private drawMap(): void {
    const { mapFromPicture, pixelMetres } = this.data.map;
    const magnification = pixelMetres * this.camera.pixelsPerMetre;
    this.pen.imageSmoothingEnabled = magnification < 3;
    this.pen.imageSmoothingQuality = 'high';
    this.within(mapFromPicture, magnification, () => this.pen.drawImage(this.image, 0, 0));
  }

  private drawStale(): void {
    const { mapFromPicture, pixelMetres } = this.data.map;
    const magnification = pixelMetres * this.camera.pixelsPerMetre;
    const side = Math.max(1, LEAST_STALE_PIXELS / magnification);
    this.within(mapFromPicture, magnification, () => {
      this.pen.translate((1 - side) / 2, (1 - side) / 2);
      for (const { colour, pixels } of this.stale) {
        // As one path, so that the wall under them doesn't show in their seams.
        this.pen.beginPath();
        for (let at = 0; at < pixels.byteLength; at += 4)
          this.pen.rect(pixels.getInt16(at, true), pixels.getInt16(at + 2, true), side, side);
        this.pen.fillStyle = colour;
        this.pen.fill();
      }
    });
  }

  /** A point that no line reaches shows as a dot. */
  private drawPath(path: readonly PathPoint[], width: number, colourOf: (confidence: number) => string): void {
    const strokes = new Map<string, Path2D>();
    let [from, lastColour]: [[number, number], string] = [[0, 0], ''];
    for (const [x, y, joined, , confidence] of path) {
      const [to, colour] = [this.toScreen(x, y), colourOf(confidence)];
      if (joined && colour === lastColour && Math.abs(to[0] - from[0]) + Math.abs(to[1] - from[1]) < 1.5) continue;
      const stroke = strokes.get(colour) ?? new Path2D();
      strokes.set(colour, stroke);
      if (!joined) stroke.moveTo(to[0] - 0.1, to[1]);
      else if (colour !== lastColour) stroke.moveTo(...from);
      stroke.lineTo(...to);
      [from, lastColour] = [to, colour];
    }
    this.pen.lineWidth = width;
    // The least confident go on top, where a later lap can't hide them.
    for (let confidence = 100; confidence >= 0; confidence--) {
      const stroke = strokes.get((this.pen.strokeStyle = colourOf(confidence)));
      if (stroke) this.pen.stroke(stroke);
      strokes.delete(colourOf(confidence));
    }
  }

  private drawLosses(): void {
    const { pen } = this;
    Object.assign(pen, { fillStyle: '#fff', strokeStyle: COLOURS.loss, lineWidth: 2.5 });
    for (const [x, y] of this.losses) {
      pen.beginPath();
      pen.arc(...this.toScreen(x, y), 4.5, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    }
  }

  private drawPoses(frame: Frame): void {
    for (const hypothesis of frame.hypotheses) this.drawMarker(hypothesis, 9, COLOURS.hypothesis);
    if (frame.reference) this.drawMarker(frame.reference, 9, COLOURS.reference);
    if (frame.other) this.drawMarker(frame.other, 9, COLOURS.other);
    if (frame.pose) this.drawMarker(frame.pose, 12, COLOURS.ink);
  }

  private drawScan(base64: string, place: PlanarPose, colour: string): void {
    const bytes = bytesOf(base64);
    const pixelsPerCentimetre = this.camera.pixelsPerMetre / 100;
    const radius = bytes.byteLength > 4000 ? 1.1 : 1.8;
    this.within(place, 1, () => {
      this.pen.fillStyle = colour;
      for (let at = 0; at < bytes.byteLength; at += 4) {
        const [x, y] = [at, at + 2].map((offset) => bytes.getInt16(offset, true) * pixelsPerCentimetre);
        this.pen.beginPath();
        this.pen.arc(x, y, radius, 0, 2 * Math.PI);
        this.pen.fill();
      }
    });
  }

  private drawMarker(pose: PlanarPose, pixels: number, colour: string): void {
    const arrow = new Path2D('M 1 0 L -0.7 0.65 L -0.35 0 L -0.7 -0.65 Z');
    this.within(pose, pixels, () => {
      Object.assign(this.pen, { fillStyle: colour, strokeStyle: '#fff', lineWidth: 3 / pixels });
      this.pen.stroke(arrow);
      this.pen.fill(arrow);
    });
  }

  private drawScaleBar(): void {
    const { pen } = this;
    const most = SCALE_BAR_PIXELS / this.camera.pixelsPerMetre;
    const decade = 10 ** Math.floor(Math.log10(most));
    const metres = decade * ([5, 2].find((step) => step * decade <= most) ?? 1);
    const [right, bottom, pixels] = [this.size.width - 14, this.size.height - 14, metres * this.camera.pixelsPerMetre];
    Object.assign(pen, { fillStyle: COLOURS.ink, font: '12px system-ui, sans-serif', textAlign: 'right' });
    pen.fillRect(right - pixels, bottom - 2, pixels, 2);
    pen.fillText(`${Number(metres.toPrecision(1))} m`, right, bottom - 7);
  }
}
