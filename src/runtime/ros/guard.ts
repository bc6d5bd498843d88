// `ros2 run scanlock guard`
import { GuardNode } from '../../nodes/guard/guard-node.js';
import { hostNode } from './host.js';

await hostNode('guard', (bus) => Promise.resolve(new GuardNode(bus, () => performance.now() / 1000)));
