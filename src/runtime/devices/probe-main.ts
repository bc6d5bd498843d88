// Run by probe.ts. Prints what it found and exits with 0, or prints why there is nothing.
import { messageOf } from '../../errors.js';
import type { ProbeName } from './probe.js';

const PROBES: Record<ProbeName, () => Promise<string>> = {
  async GL() {
    const context = await (await import('./gl/context.js')).openGlContext();
    await context.close();
    return context.renderer;
  },
  async WebGPU() {
    const { adapter, name } = await (await import('./webgpu-adapter.js')).openAdapter();
    (await adapter.requestDevice()).destroy();
    return name;
  },
  async 'ROS 2'() {
    (await import('../ros/rclnodejs.js')).loadRclnodejs();
    return `${process.env.ROS_DISTRO ?? 'sourced'}, with rclnodejs`;
  },
};

try {
  console.log(await PROBES[process.argv[2] as ProbeName]());
} catch (error) {
  console.log(messageOf(error).split('\n')[0]);
  process.exitCode = 1;
}
// A native addon may hold the event loop open.
process.stdout.write('', () => process.exit());
