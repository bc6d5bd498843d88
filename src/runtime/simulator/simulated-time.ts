import { setImmediate } from 'node:timers/promises';
import { TICK_SECONDS } from '../../nodes/simulator/step-clock.js';
import type { LocalNetwork } from '../local-bus.js';

const TICKS_PER_STEP = 10;

/**
 * Runs the nodes on an in-process bus for so long, as fast as they go. Between steps it waits for `afterStep`, and
 * gives signals a turn.
 */
export async function runFor(
  network: LocalNetwork,
  seconds: number,
  afterStep: () => void | Promise<void> = () => {},
): Promise<void> {
  const start = network.now;
  // The difference of two stamps since 1970 is good to a microsecond only.
  const ticks = Math.ceil((seconds - 1e-6) / TICK_SECONDS);
  for (let tick = 0; tick < ticks;) {
    tick = Math.min(ticks, tick + TICKS_PER_STEP);
    network.advanceTo(start + tick * TICK_SECONDS);
    await afterStep();
    await setImmediate();
  }
}
