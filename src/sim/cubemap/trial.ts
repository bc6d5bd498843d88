import { add, compose, fromPlanar, fromRollPitchYaw, type Pose, rotate, type Vec3 } from '../../geometry/pose.js';
import { Random } from '../../geometry/random.js';
import type { LidarSpec } from '../lidar-spec.js';
import { RayCaster } from '../ray-caster.js';
import { columnOffsetSeconds, rayDirections, sampleColumnPoses } from '../scan-pattern.js';
import { COLUMN_FLOATS, type SweepRays, type Tracer } from '../tracer.js';
import type { World } from '../world.js';

const VIEWS = 4;
const CHECKED = { raysAView: 128, rings: 8 };
const TOLERANCE_METRES = 0.005;
// A sound driver has a few in ten thousand wrong.
const MAX_WRONG_SHARE = 0.01;
const DRIVING_METRES_PER_SECOND = 1;

/** Tries a back end beside the ray caster, from a few places in the world that it is to serve. */
export class Trial {
  private readonly caster: RayCaster;
  private readonly views: Pose[];

  constructor(
    private readonly tracer: Tracer,
    world: World,
    private readonly spec: LidarSpec,
  ) {
    this.caster = new RayCaster(world);
    this.views = viewsOf(world);
  }

  /** How a few hundred of its rays differ from the ray caster's, unless they hardly do. */
  fault(): string | undefined {
    const { spec, views } = this;
    const elevations = { ...spec.elevations, count: Math.min(spec.elevations.count, CHECKED.rings) };
    const azimuths = { ...spec.azimuths, count: Math.ceil(CHECKED.raysAView / elevations.count) };
    let wrong = 0;
    for (const view of views) {
      // All at one instant, since the back ends follow moving bodies in steps of their own.
      const sweep = sweepOf({ ...spec, azimuths, elevations, rateHz: Infinity }, () => view);
      const found = this.tracer.trace(sweep).ranges;
      this.caster.trace(sweep).ranges.forEach((range, ray) => {
        if (!(range === found[ray] || Math.abs(range - found[ray]) <= TOLERANCE_METRES)) wrong++;
      });
    }
    const rays = views.length * azimuths.count * elevations.count;
    if (wrong <= MAX_WRONG_SHARE * rays) return undefined;
    return `${wrong} of ${rays} test rays are over ${1000 * TOLERANCE_METRES} mm from the ray caster's`;
  }

  /** The mean time of a whole sweep of a driving sensor. */
  sweepMs(of: 'tracer' | 'caster'): number {
    let total = 0;
    for (const view of this.views) {
      const sweep = sweepOf(this.spec, (seconds) =>
        compose(view, fromPlanar({ x: DRIVING_METRES_PER_SECOND * seconds, y: 0, yaw: 0 })),
      );
      const once = (): number => {
        const startedMs = performance.now();
        this[of].trace(sweep);
        return performance.now() - startedMs;
      };
      // The first allocates and compiles.
      total += Math.min(once(), once());
    }
    return total / VIEWS;
  }
}

function sweepOf(spec: LidarSpec, worldFromSensorAt: (seconds: number) => Pose): SweepRays {
  const offsetSeconds = columnOffsetSeconds(spec);
  const columnPoses = new Float64Array(offsetSeconds.length * COLUMN_FLOATS);
  sampleColumnPoses(worldFromSensorAt, 0, offsetSeconds, columnPoses);
  const reachMetres = spec.maxRangeMetres;
  return { directions: rayDirections(spec, 0), columnPoses, startSeconds: 0, offsetSeconds, reachMetres };
}

/** Each is near one of the world's vertices and turned towards it, so that even a narrow sensor has something in view. */
function viewsOf({ bodies }: World): Pose[] {
  const random = new Random(1);
  const stride = bodies.reduce((sum, { mesh }) => sum + mesh.vertices.length / 3, 0) / VIEWS;
  const views: Pose[] = [];
  let next = stride / 2;
  for (const { mesh, worldFromBody } of bodies) {
    for (; next < mesh.vertices.length / 3; next += stride) {
      const { position, orientation } = typeof worldFromBody === 'function' ? worldFromBody(0) : worldFromBody;
      const at = 3 * Math.floor(next);
      const vertex = add(position, rotate(orientation, [...mesh.vertices.subarray(at, at + 3)] as Vec3));
      const turned = fromRollPitchYaw(random.uniform(-0.5, 0.5), random.uniform(0.2, 0.6), random.uniform(-3, 3));
      const back = rotate(turned, [-random.uniform(1, 2), 0.01, 0.01]);
      if (vertex.every(Number.isFinite)) views.push({ position: add(vertex, back), orientation: turned });
    }
    next -= mesh.vertices.length / 3;
  }
  return views;
}
