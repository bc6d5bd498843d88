// Surfels of a scan in one plane: short lines, fitted to neighbouring beams.
import type { Scan } from '../../matching/matcher.js';
import { KIND, Kind, SURFEL_SIZE, type Surfels } from './surfels.js';

/** Surfels lie this far apart, and each is fitted to the returns within 1.5 times that. Detail gets half of both. */
const SPACING = { metres: 0.12, perRange: 0.025 };
const REACH_SPACINGS = 1.5;
/** Where beams graze a wall or are few, the next beam's return may be this share of the range away. */
const WIDEST_GAP_PER_RANGE = 0.25;
/** The variance across a line, as a share of that along it. A square corner has 0.25. */
const LINE_THINNESS = 0.1;
/** However long it is, a line deviates by no more than this. */
const THICKEST_METRES = 0.03;
/** Returns that lie along their own beams are an edge and what is behind it, not a wall. */
const LEAST_INCIDENCE_SINE = 0.1;
/** What is no wider than this, and stands in front of something else, is often a person. */
const PERSON_METRES = 0.7;
/** Fog answers single beams, so a surface is followed past this many that miss it. */
const MAX_SKIPPED = 2;

/** Of a corner or a bump, whose normal depends on where it is seen from. */
const ROUGH_WEIGHT = 0.5;
/** A wall ends where the next return is this far off. That is measured where beams fall this densely, within range. */
const EDGE = { gapMetres: 0.25, spacingMetres: 0.08, rangeShare: 0.9, sweepMetres: 0.15 };

export class PlanarSurfelFinder {
  private points: Float32Array = new Float32Array();
  /** The last fit: its count, its mean, and its unit normal. About the sensor. */
  private readonly line = { count: 0, x: 0.5, y: 0.5, normalX: 0.5, normalY: 0.5 };
  private readonly sensor = { x: 0.5, y: 0.5 };
  /** The outline that is being followed: its first surfel, and whether it began in front of the one before. */
  private readonly outline = { first: 0, standsOut: false };

  find({ points, sensorPosition }: Scan, surfels: Surfels): void {
    const { line, sensor } = this;
    this.points = points;
    [sensor.x, sensor.y] = sensorPosition;
    surfels.length = this.outline.first = 0;
    this.outline.standsOut = false;
    let [lastX, lastY, squaredStep] = [0, 0, 0];
    for (let at = 0; at < points.length; at += 3) {
      const x = points[at];
      const y = points[at + 1];
      if ((x - lastX) ** 2 + (y - lastY) ** 2 < squaredStep) continue;
      const range = Math.sqrt(this.squaredRange(x, y));
      const spacing = Math.max(SPACING.metres, SPACING.perRange * range);
      let [step, gap] = [spacing, 2 * spacing];
      let isLine = this.fit(at, REACH_SPACINGS * spacing, Infinity);
      const isAlone = line.count < 3;
      if (isAlone) isLine = this.fit(at, (gap = WIDEST_GAP_PER_RANGE * range), 1);
      else if (!isLine) isLine = this.fit(at, REACH_SPACINGS * (step /= 2), Infinity);
      if (isAlone && !isLine) continue;

      this.followOutline(surfels, x, y, gap);
      lastX = x;
      lastY = y;
      squaredStep = step * step;
      surfels.push(
        line.x,
        line.y,
        0,
        line.normalX,
        line.normalY,
        0,
        isLine ? 1 : ROUGH_WEIGHT,
        isLine ? Kind.Fixed : Kind.Movable,
      );
    }
    this.followOutline(surfels, Infinity, Infinity, 0);
    this.findEdges(surfels);
  }

  /** Where a wall ends at a doorway, the next beam passes it. Along a corridor, that is often all there is to go by. */
  private findEdges(surfels: Surfels): void {
    const { points } = this;
    let farthest = 0;
    for (let at = 0; at < points.length; at += 3)
      farthest = Math.max(farthest, this.squaredRange(points[at], points[at + 1]));
    for (let at = 3; at < points.length; at += 3) {
      if ((points[at] - points[at - 3]) ** 2 + (points[at + 1] - points[at - 2]) ** 2 < EDGE.gapMetres ** 2) continue;
      this.addEdge(surfels, at - 3, -3, farthest);
      this.addEdge(surfels, at, 3, farthest);
    }
  }

  private addEdge(surfels: Surfels, at: number, inwards: number, farthestSquared: number): void {
    const { points, line, sensor } = this;
    const [x, y] = [points[at], points[at + 1]];
    const squaredRange = this.squaredRange(x, y);
    const [inX, inY] = [points[at + inwards] - x, points[at + inwards + 1] - y];
    if (!(inX * inX + inY * inY < EDGE.spacingMetres ** 2) || squaredRange > EDGE.rangeShare ** 2 * farthestSquared)
      return;
    const [beamX, beamY] = [x - sensor.x, y - sensor.y];
    const [nextX, nextY] = [points[at - inwards] - sensor.x, points[at - inwards + 1] - sensor.y];
    const nextSquared = nextX * nextX + nextY * nextY;
    const acrossMetres = (dx: number, dy: number): number =>
      Math.abs(beamX * dy - beamY * dx) / Math.sqrt(squaredRange);
    const beamsMetres = 3 * acrossMetres(inX, inY) * Math.sqrt(nextSquared / squaredRange);
    // What is in front of a wall hides where it ends. A droplet of fog is often nearer than the sensor's own travel.
    if (nextSquared < squaredRange && acrossMetres(nextX, nextY) < beamsMetres + EDGE.sweepMetres) return;
    for (let skipped = 1, other = at - 2 * inwards; skipped <= MAX_SKIPPED; skipped++, other -= inwards) {
      if ((points[other] - x) ** 2 + (points[other + 1] - y) ** 2 < EDGE.gapMetres ** 2) return;
    }
    if (!this.fit(at, 2.5 * SPACING.metres, Infinity)) return;
    const side = Math.sign(line.normalX * (y - line.y) - line.normalY * (x - line.x));
    surfels.push(x - inX / 2, y - inY / 2, 0, -side * line.normalY, side * line.normalX, 0, 1, Kind.Movable);
  }

  /** Fits `line` to the returns near one, from at most `beams` to each side. Returns whether they form a line. */
  private fit(at: number, metres: number, beams: number): boolean {
    const { points, line, sensor } = this;
    const x = points[at];
    const y = points[at + 1];
    let [count, sumX, sumY, xx, xy, yy] = [1, 0, 0, 0, 0, 0];
    for (let step = -3; step <= 3; step += 6) {
      for (let other = at + step, tried = 0, skipped = 0; other >= 0 && other < points.length; other += step) {
        if (tried++ >= beams) break;
        const dx = points[other] - x;
        const dy = points[other + 1] - y;
        if (dx * dx + dy * dy > metres * metres) {
          if (++skipped > MAX_SKIPPED) break;
          continue;
        }
        skipped = 0;
        count++;
        sumX += dx;
        sumY += dy;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
      }
    }
    line.count = count;
    line.x = x + sumX / count;
    line.y = y + sumY / count;
    if (count < 3) return false;
    xx -= (sumX * sumX) / count;
    xy -= (sumX * sumY) / count;
    yy -= (sumY * sumY) / count;
    const gap = Math.sqrt((xx - yy) ** 2 + 4 * xy * xy);
    const across = (xx + yy - gap) / 2;
    const normalX = xx < yy ? across - yy : xy;
    const normalY = xx < yy ? xy : across - xx;
    const towardsSensor = normalX * (sensor.x - x) + normalY * (sensor.y - y);
    const toUnit = Math.sign(towardsSensor) / (Math.sqrt(normalX * normalX + normalY * normalY) || 1);
    line.normalX = toUnit * normalX;
    line.normalY = toUnit * normalY;
    return (
      across < Math.min(LINE_THINNESS * (across + gap), count * THICKEST_METRES ** 2) &&
      (toUnit * towardsSensor) ** 2 > LEAST_INCIDENCE_SINE ** 2 * this.squaredRange(x, y)
    );
  }

  /** Takes the next surfel's place. If that ends an outline which may be a person's, marks its surfels. */
  private followOutline({ values, length }: Surfels, x: number, y: number, gapMetres: number): void {
    const { outline } = this;
    const last = length - SURFEL_SIZE;
    if (last < 0 || (x - values[last]) ** 2 + (y - values[last + 1]) ** 2 < gapMetres ** 2) return;
    const endsInFront = this.squaredRange(values[last], values[last + 1]) < this.squaredRange(x, y);
    let isPerson = endsInFront || outline.standsOut;
    for (let at = outline.first; at < length && isPerson; at += SURFEL_SIZE) {
      isPerson = (values[at] - values[last]) ** 2 + (values[at + 1] - values[last + 1]) ** 2 < PERSON_METRES ** 2;
    }
    for (let at = outline.first; at < length && isPerson; at += SURFEL_SIZE) values[at + KIND] = Kind.Movable;
    outline.first = length;
    outline.standsOut = !endsInFront;
  }

  private squaredRange(x: number, y: number): number {
    return (x - this.sensor.x) ** 2 + (y - this.sensor.y) ** 2;
  }
}
