// What a scan says for a pose: its fit, its score and its information.
import { metresBetween, type Pose, movedBy } from '../../geometry/pose.js';
import type { DistanceField } from '../../map/point-map.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import { PATCH_METRES } from '../divergence.js';
import type { Fit, Match } from '../matcher.js';
import { Constraints, type Direction } from './constraints.js';
import { FALSE_MINIMUM_METRES, type Refinement } from './refinement.js';
import { type ScanSample, writePose } from './scan-sample.js';

/** Nothing but a wrong pose or a removed object puts a beam through a surface, so it costs more than a miss. */
const THROUGH_PENALTY = 2;
/** Thinning a map widens its voxels, but hardly moves its planes. So past this, the tolerance grows more slowly. */
const ROUGHNESS_METRES = 0.16;
/** With less, the few points that face a direction can settle on other surfaces. */
const FIRM_SUPPORT = 10;

/** A pose in the level frame, and its score. */
export interface Place {
  readonly pose: Pose;
  readonly score: number;
  readonly unmapped: number;
}

export class Evidence {
  private readonly fieldList: Uint32Array;
  private readonly pose: Float32Array;
  private readonly counts: Uint32Array;
  private readonly patches: number;
  private readonly constraints: Constraints;
  private readonly toleranceMetres: number;

  constructor(
    private readonly space: Workspace,
    fields: readonly DistanceField[],
    private readonly sample: ScanSample,
    private readonly refinement: Refinement,
  ) {
    this.fieldList = space.arena.array(Uint32Array, 4);
    this.fieldList.set([0, 1, Infinity, 2].map((level) => fields[Math.min(level, fields.length - 1)].address));
    this.pose = space.arena.array(Float32Array, 16);
    this.counts = space.arena.array(Uint32Array, 4);
    this.patches = space.arena.allocate(4096);
    const { scaleMetres } = refinement.finalStage;
    this.toleranceMetres = Math.min(scaleMetres, Math.max(ROUGHNESS_METRES, scaleMetres / 2));
    this.constraints = new Constraints(fields[0].voxelMetres, sample, refinement);
  }

  score(pose: Pose): Place {
    const fit = this.judge(pose);
    return { pose, score: scoreOf(fit), unmapped: fit.unmapped };
  }

  /** Given a prediction, movement from it along open directions is taken back. */
  match(refined: Pose, prediction?: Pose): Match {
    const { constraints } = this;
    const { isSinglePlane, standsOnFloor } = this.sample;
    const equations = this.refinement.linearize(refined, this.refinement.finalStage);
    const among = (axes: number[]): Direction[] => constraints.directions(refined, equations.hessian, axes);
    const directions = among(isSinglePlane ? [0, 1, 5] : [0, 1, 2, 3, 4, 5]);
    const supports = among(isSinglePlane ? [0, 1] : [0, 1, 2]).map(({ support }) => support);
    const isHeightOpen = isSinglePlane && !standsOnFloor && !prediction;
    const pose = prediction ? constraints.withoutOpenMovement(refined, prediction, directions) : refined;
    const fit = { ...this.judge(pose), weakestSupport: isHeightOpen ? 0 : Math.min(...supports) };
    return { mapFromBase: pose, information: constraints.information(equations, directions), fit, score: scoreOf(fit) };
  }

  /** The best score at the edge of a place, along the weak shifts from which refinement does not lead back. */
  scoreAlongRidges({ mapFromBase: pose, fit }: Match): number {
    if (fit.weakestSupport >= FIRM_SUPPORT) return 0;
    const { hessian } = this.refinement.linearize(pose, this.refinement.finalStage);
    const directions = this.constraints.directions(pose, hessian, this.sample.isSinglePlane ? [0, 1] : [0, 1, 2]);
    const steps = directions
      .filter(({ support }) => support < FIRM_SUPPORT)
      .flatMap(({ way }) => [-1, 1].map((sign) => way.map((part) => sign * FALSE_MINIMUM_METRES * part)));
    const comesBack = (edge: Pose): boolean =>
      metresBetween(this.refinement.refine(edge, FALSE_MINIMUM_METRES), pose) < this.toleranceMetres;
    const edges = steps.map((step) => movedBy(pose, step)).filter((edge) => !comesBack(edge));
    return Math.max(0, ...edges.map((edge) => this.score(edge).score));
  }

  private judge(pose: Pose): Omit<Fit, 'weakestSupport'> {
    const { sample, counts } = this;
    writePose(this.pose, pose);
    this.space.kernel.judge(
      this.fieldList.byteOffset,
      sample.points.byteOffset,
      sample.beamStarts.byteOffset,
      sample.fitCount,
      this.pose.byteOffset,
      this.toleranceMetres,
      PATCH_METRES,
      this.patches,
      counts.byteOffset,
    );
    const [onSurface, throughSurface, unmapped] = Array.from(counts, (count) => count / Math.max(1, sample.fitCount));
    return { pointCount: sample.fitCount, onSurface, throughSurface, unmapped };
  }
}

const scoreOf = ({ onSurface, throughSurface }: Omit<Fit, 'weakestSupport'>): number =>
  Math.max(0, onSurface - THROUGH_PENALTY * throughSurface);
