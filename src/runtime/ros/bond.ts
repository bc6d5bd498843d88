// The heartbeat by which Nav2's lifecycle manager knows that an active node lives.
import { randomUUID } from 'node:crypto';
import { toTime } from '../../formats/messages.js';
import type { Bus, Handle } from '../../nodes/bus.js';
import { hasRosPackage, type RclNode, type RclPublisher } from './rclnodejs.js';

const PERIOD_SECONDS = 0.1;
const TIMEOUT_SECONDS = 4;

export class Bond {
  private readonly publisher?: RclPublisher;

  /** Made early, so that discovery is over before the manager starts to wait for the first beat. */
  constructor(
    private readonly node: RclNode,
    private readonly bus: Bus,
  ) {
    if (!hasRosPackage('bond')) return;
    try {
      this.publisher = node.createPublisher('bond/msg/Status', 'bond');
    } catch {
      bus.log.error('There will be no bond: Nav2 was installed after scanlock. Run `colcon build` again.');
    }
  }

  /** Beats, on wall time, until it is closed. */
  form(): Handle {
    const instance = randomUUID();
    const beat = (active: boolean): void =>
      this.publisher?.publish({
        header: { stamp: toTime(this.bus.now()), frame_id: '' },
        id: this.node.name(),
        instance_id: instance,
        active,
        heartbeat_timeout: TIMEOUT_SECONDS,
        heartbeat_period: PERIOD_SECONDS,
      });
    const timer = this.bus.timer(PERIOD_SECONDS, () => beat(true));
    return {
      close() {
        timer.close();
        beat(false);
      },
    };
  }
}
