// `ros2 run scanlock simulator`
import { createSimulatorNode } from '../live-simulator.js';
import { hostNode } from './host.js';

await hostNode('simulator', createSimulatorNode);
