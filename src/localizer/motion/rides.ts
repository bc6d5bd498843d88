// A robot that is shut in may be in a lift. Each scan then follows from the last, and only what the doors open on tells.
import { SUSPECT_NATS } from './continuity.js';

const LEAST_RIDE_SECONDS = 2;
const OPENING_SECONDS = 4;

export class Rides {
  private shutStamp = Infinity;
  private openedStamp = -Infinity;

  /** Call for every scan. The evidence that the robot was moved while it was shut in. */
  natsAt(stamp: number, isEnclosed: boolean): number {
    if (!isEnclosed && stamp - this.shutStamp > LEAST_RIDE_SECONDS) this.openedStamp = stamp;
    this.shutStamp = isEnclosed ? Math.min(this.shutStamp, stamp) : Infinity;
    return stamp - this.openedStamp < OPENING_SECONDS ? SUSPECT_NATS : 0;
  }
}
