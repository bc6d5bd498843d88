import { add, IDENTITY, norm, type Pose, radiansBetween, scale, type Vec3 } from '../../geometry/pose.js';

/** Less than any wheel encoder resolves, in metres and radians. */
const STILL = 1e-5;
const FROZEN_METRES = 0.5;
/** One odd match is no travel. */
const MAX_STEP_METRES = 0.2;

const isStill = (step: Pose): boolean => norm(step.position) < STILL && radiansBetween(step, IDENTITY) < STILL;

/** Notices odometry that repeats one pose while the robot moves. In a corridor, that would pass for standing still. */
export class OdometryCheck {
  /** The travel that the matches have shown since the odometry last moved. */
  private unsensedInLocal: Vec3 = [0, 0, 0];
  private frozen = false;

  faults(): string[] {
    return this.frozen ? ['Odometry stands still while the scans move, so it is set aside until it moves.'] : [];
  }

  believes(step: Pose): boolean {
    return !this.frozen || !isStill(step);
  }

  /** Compares the shift between two matches with the odometry's step over the same time. */
  compare(seenInLocal: Vec3, step: Pose): void {
    const still = isStill(step);
    const counted = scale(seenInLocal, Math.min(1, MAX_STEP_METRES / norm(seenInLocal)));
    this.unsensedInLocal = still ? add(this.unsensedInLocal, counted) : [0, 0, 0];
    this.frozen = still && (this.frozen || norm(this.unsensedInLocal) > FROZEN_METRES);
  }
}
