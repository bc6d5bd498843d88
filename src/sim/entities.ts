// What comes, goes and moves while a simulation runs: robots, and obstacles that are spawned.
import {
  between,
  compose,
  flatten,
  IDENTITY,
  movedBy,
  type Pose,
  scale,
  toPlanar,
  type Vec3,
} from '../geometry/pose.js';
import { DrivenRobot } from './driven-robot.js';
import { type Footprint, gapBetween, outerRadius, placeFootprint, type Point } from './footprint.js';
import { placeStaticBodies } from './mapping/placed-body.js';
import { outlinesBetween } from './mapping/slice.js';
import type { Robot } from './robot.js';
import type { Body } from './world.js';

/** The world's z from which, and up to which, things are in a robot's way. */
export type Band = readonly [lowMetres: number, highMetres: number];

/** A body whose `worldFromBody` is in its entity's frame. */
export type Part = Body & { readonly worldFromBody: Pose };

/** What can be spawned. */
export interface Model {
  readonly name?: string;
  readonly parts: readonly Part[];
}

export interface Entity {
  readonly bodies: readonly Body[];
  /** From an outline in the world. A gap past `withinMetres` may be given as that. */
  gapTo(outline: Footprint, band: Band, seconds: number, withinMetres: number): number;
}

const carried = (parts: readonly Part[], poseAt: (seconds: number) => Pose): Body[] =>
  parts.map((part) => ({ ...part, worldFromBody: (seconds) => compose(poseAt(seconds), part.worldFromBody) }));

/** No more than the distance from an outline to a point. */
function leastMetresTo({ corners, radiusMetres }: Footprint, { x, y }: Point): number {
  const [first] = corners;
  let spanSquare = 0;
  for (const corner of corners)
    spanSquare = Math.max(spanSquare, (corner.x - first.x) ** 2 + (corner.y - first.y) ** 2);
  return Math.sqrt((x - first.x) ** 2 + (y - first.y) ** 2) - Math.sqrt(spanSquare) - radiusMetres;
}

export function robotEntity(robot: Robot, footprint: Footprint, parts: readonly Part[]): Entity {
  const radiusMetres = outerRadius(footprint);
  return {
    bodies: carried(parts, (seconds) => robot.poseAt(seconds)),
    gapTo(outline, _band, seconds, withinMetres) {
      // Asking a driven robot for a later pose would drive it, and it would ask back.
      const pose = robot instanceof DrivenRobot ? robot.claimedPose : toPlanar(robot.poseAt(seconds));
      if (leastMetresTo(outline, pose) - radiusMetres >= withinMetres) return withinMetres;
      return gapBetween(outline, placeFootprint(footprint, pose));
    },
  };
}

/** Along the world's axes, in m/s and rad/s. */
export interface Drift {
  readonly velocity: Vec3;
  readonly yawRate: number;
}

export const STILL: Drift = { velocity: [0, 0, 0], yawRate: 0 };

interface Section {
  /** Seen from above, in the obstacle's frame without its height and tilt. */
  readonly edges: readonly { readonly line: Footprint; readonly middle: Point; readonly halfMetres: number }[];
  readonly radiusMetres: number;
}

/** A rigid thing that stays where it is put, or drifts over the floor through all that it meets. */
export class Obstacle implements Entity {
  readonly bodies: readonly Body[];
  drift = STILL;
  private pose = IDENTITY;
  private sinceSeconds = 0;
  private readonly sections = new Map<Band, Section>();

  constructor(
    private readonly parts: readonly Part[],
    readonly spawnPose: Pose,
  ) {
    this.bodies = carried(parts, (seconds) => this.poseAt(seconds));
    this.place(spawnPose, STILL, 0);
  }

  /** A sweep that is under way sees it only at its new place. The drift must be level. */
  place(pose: Pose, drift: Drift, seconds: number): void {
    [this.pose, this.drift, this.sinceSeconds] = [pose, drift, seconds];
    this.sections.clear();
  }

  poseAt(seconds: number): Pose {
    if (this.drift === STILL) return this.pose;
    const elapsed = seconds - this.sinceSeconds;
    return movedBy(this.pose, [...scale(this.drift.velocity, elapsed), 0, 0, this.drift.yawRate * elapsed]);
  }

  gapTo(outline: Footprint, band: Band, seconds: number, withinMetres: number): number {
    const { edges, radiusMetres } = this.sectionIn(band);
    const pose = this.poseAt(seconds);
    if (leastMetresTo(outline, { x: pose.position[0], y: pose.position[1] }) - radiusMetres >= withinMetres)
      return withinMetres;
    const near = placeFootprint(outline, toPlanar(between(flatten(pose), IDENTITY)));
    let gap = withinMetres;
    for (const { line, middle, halfMetres } of edges) {
      if (leastMetresTo(near, middle) - halfMetres < Math.max(gap, 0)) gap = Math.min(gap, gapBetween(near, line));
    }
    return gap;
  }

  private sectionIn(band: Band): Section {
    let section = this.sections.get(band);
    if (!section) {
      const levelFromOwn = between(flatten(this.pose), this.pose);
      const bodies = this.parts.map((part) => ({ ...part, worldFromBody: compose(levelFromOwn, part.worldFromBody) }));
      const edges = outlinesBetween(placeStaticBodies({ bodies }), ...band).map((ends) => {
        const [from, to] = ends.map(([x, y]) => ({ x, y }));
        return {
          line: { corners: [from, to], radiusMetres: 0 },
          middle: { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 },
          halfMetres: Math.hypot(to.x - from.x, to.y - from.y) / 2,
        };
      });
      section = { edges, radiusMetres: edges.reduce((most, { line }) => Math.max(most, outerRadius(line)), 0) };
      this.sections.set(band, section);
    }
    return section;
  }
}

/** All that are present, by name. */
export class Entities extends Map<string, Entity> {
  /** A robot's LiDARs don't see its own body. */
  bodiesAround(robotName: string): Body[] {
    return [...this].flatMap(([name, { bodies }]) => (name === robotName ? [] : bodies));
  }

  gapAround(robotName: string, outline: Footprint, band: Band, seconds: number, withinMetres: number): number {
    let gap = withinMetres;
    this.forEach((entity, name) => {
      if (name !== robotName) gap = Math.min(gap, entity.gapTo(outline, band, seconds, withinMetres));
    });
    return gap;
  }
}
