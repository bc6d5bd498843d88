import { metresBetween, type Pose, radiansBetween } from '../../geometry/pose.js';
import type { Estimate } from '../../localizer/types.js';
import type { PoseStore } from './localizer-ports.js';

/** A parked robot should not wear out its flash memory. */
const MOVED = { metres: 0.05, radians: 0.05 };

interface PoseOnMap {
  readonly mapKey: string;
  readonly mapFromBase: Pose;
}

/** Decides when the last trusted pose goes to the store. */
export class PoseSaver {
  private trusted?: PoseOnMap;
  private saved?: PoseOnMap;
  private savedAt = -Infinity;

  constructor(
    private readonly store: PoseStore,
    private readonly periodSeconds: () => number,
  ) {}

  note(mapKey: string, { state, motion }: Estimate, nowSeconds: number): void {
    if (state === 'tracking' && motion) this.trusted = { mapKey, mapFromBase: motion.mapFromBase };
    if (nowSeconds - this.savedAt >= this.periodSeconds() && this.saveIfMoved()) this.savedAt = nowSeconds;
  }

  async close(): Promise<void> {
    this.saveIfMoved();
    await this.store.close();
  }

  private saveIfMoved(): boolean {
    const { trusted, saved } = this;
    if (!trusted) return false;
    const stayed =
      saved?.mapKey === trusted.mapKey &&
      metresBetween(saved.mapFromBase, trusted.mapFromBase) < MOVED.metres &&
      radiansBetween(saved.mapFromBase, trusted.mapFromBase) < MOVED.radians;
    if (stayed) return false;
    this.saved = trusted;
    this.store.save(trusted.mapKey, trusted.mapFromBase);
    return true;
  }
}
