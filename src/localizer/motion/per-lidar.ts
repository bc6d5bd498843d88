import { metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import type { Sweep } from '../types.js';

const MAX_LIDARS = 6;
/** Mounts nearer than this are one LiDAR, which may be on a moving part. */
const SAME_MOUNT = { metres: 0.1, radians: 0.8 };

/** Something that is kept for each LiDAR. They are told apart by their names and their mounts. */
export class PerLidar<Kept> {
  /** The one that was asked for last comes first. */
  private known: { readonly name?: string; baseFromSensor: Pose; readonly kept: Kept }[] = [];

  constructor(private readonly create: () => Kept) {}

  get latest(): Kept | undefined {
    return this.known.at(0)?.kept;
  }

  get all(): Kept[] {
    return this.known.map(({ kept }) => kept);
  }

  of({ name, baseFromSensor }: Pick<Sweep, 'name' | 'baseFromSensor'>): Kept {
    const entry = this.known.find(
      (other) =>
        other.name === name &&
        metresBetween(other.baseFromSensor, baseFromSensor) < SAME_MOUNT.metres &&
        radiansBetween(other.baseFromSensor, baseFromSensor) < SAME_MOUNT.radians,
    ) ?? { name, baseFromSensor, kept: this.create() };
    entry.baseFromSensor = baseFromSensor;
    if (entry !== this.known.at(0))
      this.known = [entry, ...this.known.filter((other) => other !== entry)].slice(0, MAX_LIDARS);
    return entry.kept;
  }
}
