// Started by replay.launch.py.
import { tfFilterNode } from '../../nodes/tf-filter-node.js';
import { hostNode } from './host.js';

await hostNode('tf_filter', (bus) => Promise.resolve(tfFilterNode(bus)));
