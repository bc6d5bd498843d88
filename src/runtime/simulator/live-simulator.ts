import type { Bus, BusNode } from '../../nodes/bus.js';
import { openSimulator } from './open-simulator.js';

/** The simulator node in real time. */
export async function createSimulatorNode(bus: Bus): Promise<BusNode> {
  const { node } = await openSimulator(bus, () => performance.now() / 1000);
  return node;
}
