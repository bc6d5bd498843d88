import { Command } from 'commander';
import { messageOf } from '../errors.js';
import { Arena } from '../kernels/arena.js';
import { probe, probeDevice } from '../runtime/devices/probe.js';
import { examples } from './options.js';

/** Long enough for a software renderer on a busy machine. */
const PATIENCE_MILLISECONDS = 20_000;

interface Finding {
  readonly name: string;
  readonly verdict: 'works' | 'software' | 'missing';
  readonly detail: string;
  /** Shown unless it works: what is lost, and how to get it. */
  readonly advice: string[];
}

const VERDICTS = { hardware: 'works', software: 'software', none: 'missing' } as const;

function checkSimd(): Finding {
  const advice = ['Nothing runs without it. Use Node.js 20.19 or later, on x86-64 with SSE4.1 or on 64-bit Arm.'];
  try {
    new Arena().instantiate('grid-search');
    return {
      name: 'SIMD',
      verdict: 'works',
      detail: `WebAssembly on Node.js ${process.versions.node}, ${process.arch}`,
      advice,
    };
  } catch (error) {
    return { name: 'SIMD', verdict: 'missing', detail: messageOf(error), advice };
  }
}

async function checkRos(): Promise<Finding> {
  const { works, detail } = await probe('ROS 2', PATIENCE_MILLISECONDS);
  const advice = [
    'Only the live nodes need it. Clone scanlock into the src/ of a workspace, source ROS 2',
    '(Humble or later), run `colcon build`, and source install/setup.bash.',
  ];
  return { name: 'ROS 2', verdict: works ? 'works' : 'missing', detail, advice };
}

async function checkGl(): Promise<Finding> {
  const { kind, detail } = await probeDevice('GL', PATIENCE_MILLISECONDS);
  const advice =
    kind === 'software'
      ? ['The simulator takes its ray caster, which is faster here. Hardware GL needs a GPU with an X display.']
      : [
          'The simulator takes its ray caster instead. For GL, run `node scripts/setup.js --gl` in a clone',
          'of scanlock: it installs the system packages, and compiles the optional npm package gl.',
        ];
  return { name: 'GL', verdict: VERDICTS[kind], detail, advice };
}

async function checkWebGpu(): Promise<Finding> {
  const { kind, detail } = await probeDevice('WebGPU', PATIENCE_MILLISECONDS);
  const advice = [
    "Searches run on the CPU. For a GPU, install scanlock with its optional packages, and the GPU's",
    "Vulkan driver (on Debian and Ubuntu: libvulkan1, and mesa-vulkan-drivers or NVIDIA's own).",
  ];
  return { name: 'WebGPU', verdict: VERDICTS[kind], detail, advice };
}

async function run(): Promise<void> {
  const simd = checkSimd();
  for (const pending of [simd, checkRos(), checkGl(), checkWebGpu()]) {
    const { name, verdict, detail, advice } = await pending;
    console.log(`${name.padEnd(8)}${verdict.padEnd(10)}${detail}`);
    if (verdict !== 'works') for (const line of advice) console.log(`${' '.repeat(18)}${line}`);
  }
  if (simd.verdict !== 'works') process.exitCode = 1;
}

export const command = new Command('doctor')
  .summary('say what works on this machine')
  .description('Says which of SIMD, ROS 2, GL and WebGPU work here, and how to get the rest. Only SIMD is required.')
  .addHelpText('after', examples('doctor'))
  .action(run);
