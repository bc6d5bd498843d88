import { compose, IDENTITY, invert, type Pose } from '../geometry/pose.js';

/** A moving base. Times are seconds after the start of the run. */
export interface Robot {
  /** worldFromBase, for times since the last teleport. */
  poseAt(seconds: number): Pose;
  /** The pose had there been no teleport: the motion that the wheels and the IMU feel. */
  feltPoseAt(seconds: number): Pose;
  teleport(worldFromBase: Pose, seconds: number): void;
}

/** Follows given poses, through walls if they lead there. A teleport carries the rest of the route along. */
export class RouteRobot implements Robot {
  private worldFromRoute = IDENTITY;

  constructor(readonly feltPoseAt: (seconds: number) => Pose) {}

  poseAt(seconds: number): Pose {
    return compose(this.worldFromRoute, this.feltPoseAt(seconds));
  }

  teleport(worldFromBase: Pose, seconds: number): void {
    this.worldFromRoute = compose(worldFromBase, invert(this.feltPoseAt(seconds)));
  }
}
