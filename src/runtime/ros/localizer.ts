// `ros2 run scanlock localizer`
import { createLocalizerNode } from '../live-localizer.js';
import { hostNode } from './host.js';

await hostNode('localizer', createLocalizerNode);
