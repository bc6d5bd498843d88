// `ros2 run scanlock simulator`
import { createSimulatorNode } from '../simulator/live-simulator.js';
import { hostNode } from './host.js';

await hostNode('simulator', createSimulatorNode);
