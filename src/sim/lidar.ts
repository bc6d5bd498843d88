import type { Pose } from '../geometry/pose.js';
import { Random } from '../geometry/random.js';
import type { LidarSpec } from './lidar-spec.js';
import { RayCaster } from './ray-caster.js';
import { columnOffsetSeconds, rayDirections, sampleColumnPoses } from './scan-pattern.js';
import { COLUMN_FLOATS, type Hits, type SweepRays, type Tracer } from './tracer.js';
import { dropletRange, extinctionPerMetre, reachThrough, type Weather } from './weather.js';
import type { Body, World } from './world.js';

export interface LidarOptions {
  readonly world: World;
  readonly spec: LidarSpec;
  /** Range noise and dropouts; on unless false. Glass and weather belong to the scene, and stay. */
  readonly noise?: boolean;
  readonly seed?: number;
  readonly weather?: Weather;
  /** The back end. The default is the ray caster. */
  readonly tracerOf?: (world: World) => Tracer;
}

/** Ring-major: a ray's index is ring * azimuth count + azimuth, and ring 0 is the lowest. */
export interface LidarSweep {
  /** In metres. Too near is -infinity; too far, or no echo, is +infinity. */
  readonly ranges: Float32Array;
  readonly intensities: Float32Array;
  /** Unit x, y, z per ray, in the sensor's frame at the time of that ray. Sweeps may share it. */
  readonly directions: Float32Array;
  /** Per azimuth, after the sweep's start. Sweeps share it. */
  readonly offsetSeconds: Float32Array;
}

interface Layer {
  readonly bodies: readonly Body[];
  readonly tracer: Tracer;
  /** Traces visitors for a back end that knows only its own bodies. */
  visitorCaster?: RayCaster;
}

const NO_MESH = { vertices: new Float32Array(), indices: new Uint32Array() };

/** Visitors are numbered after the layer's own bodies. */
function traceAmong(layer: Layer, rays: SweepRays, visitors: readonly Body[]): Hits {
  if (layer.tracer instanceof RayCaster) return layer.tracer.trace(rays, visitors);
  const hits = layer.tracer.trace(rays);
  if (visitors.length === 0) return hits;
  // Bodies without triangles give it the same origin and the same numbers.
  layer.visitorCaster ??= new RayCaster({ bodies: layer.bodies.map((body) => ({ ...body, mesh: NO_MESH })) });
  const { ranges, bodies } = layer.visitorCaster.trace(rays, visitors);
  for (let ray = 0; ray < ranges.length; ray++) {
    if (ranges[ray] >= hits.ranges[ray]) continue;
    hits.ranges[ray] = ranges[ray];
    hits.bodies[ray] = bodies[ray];
  }
  return hits;
}

const isVisible = ({ visibilityFlags = ~0 }: Body, { visibilityMask = ~0 }: LidarSpec): boolean =>
  (visibilityFlags & visibilityMask) !== 0;

/** The sensor model: a back end says where the surfaces are, and this says what the sensor makes of them. */
export class Lidar {
  readonly spec: LidarSpec;
  private readonly noise: boolean;
  private readonly random: Random;
  private readonly extinction: number;
  private readonly opaque: Layer;
  private readonly glass?: Layer;
  private readonly directions: Float32Array;
  private readonly offsetSeconds: Float32Array;
  private readonly columnPoses: Float64Array;

  /** `original` lends its back end. `visitorsNow` gives the bodies that are present beside the world's own. */
  constructor(
    private readonly options: LidarOptions,
    original?: Lidar,
    private readonly visitorsNow: () => readonly Body[] = () => [],
  ) {
    const { world, spec, noise = true, seed = 0, weather = {}, tracerOf = (part) => new RayCaster(part) } = options;
    const layerOf = (bodies: Body[]): Layer => ({ bodies, tracer: tracerOf({ bodies }) });
    const visible = world.bodies.filter((body) => isVisible(body, spec));
    const glass = visible.filter((body) => body.transparency);
    this.spec = spec;
    this.noise = noise;
    this.random = new Random(seed).fork();
    this.extinction = extinctionPerMetre(weather);
    this.opaque = original?.opaque ?? layerOf(visible.filter((body) => !body.transparency));
    if (glass.length > 0) this.glass = original?.glass ?? layerOf(glass);
    this.directions = rayDirections(spec, 0);
    this.offsetSeconds = columnOffsetSeconds(spec);
    this.columnPoses = new Float64Array(spec.azimuths.count * COLUMN_FLOATS);
  }

  /** Another sensor of its kind on the same back end, with noise of its own. */
  twin(seed: number, visitorsNow: () => readonly Body[]): Lidar {
    return new Lidar({ ...this.options, seed }, this, visitorsNow);
  }

  /** Asks for poses from `startSeconds` to at most one period later. */
  sweep(worldFromSensorAt: (seconds: number) => Pose, startSeconds: number): LidarSweep {
    const { spec, random, extinction, offsetSeconds, columnPoses } = this;
    const directions = spec.nonRepeating
      ? rayDirections(spec, Math.round(startSeconds * spec.rateHz))
      : this.directions;
    sampleColumnPoses(worldFromSensorAt, startSeconds, offsetSeconds, columnPoses);
    const reachMetres = reachThrough(extinction, spec.maxRangeMetres);
    const rays = { directions, columnPoses, startSeconds, offsetSeconds, reachMetres };
    const { bodies } = this.opaque;
    const visitors = this.visitorsNow().filter((body) => isVisible(body, spec));
    const surfaces = traceAmong(this.opaque, rays, visitors);
    const panes = this.glass?.tracer.trace(rays);

    const ranges = new Float32Array(directions.length / 3);
    const intensities = new Float32Array(ranges.length);
    for (let ray = 0; ray < ranges.length; ray++) {
      let range = surfaces.ranges[ray];
      const body = surfaces.bodies[ray];
      let intensity =
        range < Infinity ? (body < bodies.length ? bodies[body] : visitors[body - bodies.length]).retro : 0;
      if (this.glass && panes && panes.ranges[ray] < range) {
        const { retro, transparency = 0 } = this.glass.bodies[panes.bodies[ray]];
        if (random.uniform() >= transparency) {
          range = panes.ranges[ray];
          intensity = retro;
        }
      }
      if (extinction > 0) {
        const droplet = dropletRange(extinction, random);
        intensity *= Math.exp(-2 * extinction * range);
        if (droplet < range && droplet >= spec.minRangeMetres) {
          range = droplet;
          intensity = 0;
        }
      }
      if (this.noise && range >= spec.minRangeMetres && range < Infinity) {
        range = random.uniform() < spec.dropout ? Infinity : range + random.gaussian(spec.rangeSigmaMetres);
      }
      if (range < spec.minRangeMetres) ranges[ray] = -Infinity;
      else if (range > spec.maxRangeMetres) ranges[ray] = Infinity;
      else {
        ranges[ray] = range;
        intensities[ray] = intensity;
      }
    }
    return { ranges, intensities, directions, offsetSeconds };
  }
}

/** The returns of a sweep as x, y, z triples, each in the sensor's frame at its own time, and those times. */
export function sweepPoints({ ranges, directions, offsetSeconds }: LidarSweep): {
  points: Float32Array;
  offsetSeconds: Float32Array;
} {
  const points = new Float32Array(directions.length);
  const offsets = new Float32Array(ranges.length);
  let count = 0;
  for (let ray = 0; ray < ranges.length; ray++) {
    if (!Number.isFinite(ranges[ray])) continue;
    for (let axis = 0; axis < 3; axis++) points[count * 3 + axis] = ranges[ray] * directions[ray * 3 + axis];
    offsets[count++] = offsetSeconds[ray % offsetSeconds.length];
  }
  return { points: points.slice(0, count * 3), offsetSeconds: offsets.slice(0, count) };
}
