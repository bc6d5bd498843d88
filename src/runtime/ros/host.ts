// Runs a node as a ROS 2 process: arguments, lifecycle, bond and signals.
import { setTimeout as delay } from 'node:timers/promises';
import { InputError } from '../../errors.js';
import { causeOf } from '../../formats/files.js';
import type { Bus, BusNode, Handle } from '../../nodes/bus.js';
import { flag, readParameters } from '../../nodes/parameters.js';
import { overridesFor, readRosArguments } from './arguments.js';
import { Bond } from './bond.js';
import { Lifecycle, type LifecycleActions } from './lifecycle.js';
import { loadRclnodejs, type Rcl, type RclNode, spin } from './rclnodejs.js';
import { RosBus } from './ros-bus.js';

export const HOST_PARAMETERS = {
  autostart: flag(true, 'Configure and activate at once. Set it to false under a lifecycle manager.'),
  use_sim_time: flag(false, 'Take the time from /clock.'),
};

/** Within the 5 s that `ros2 launch` waits before it sends SIGTERM. */
const SHUTDOWN_LIMIT_MS = 3000;

type CreateNode = (bus: Bus) => Promise<BusNode>;

function actionsOf(createNode: CreateNode, bus: Bus, bond?: Bond): LifecycleActions {
  let node: BusNode | undefined;
  let heartbeat: Handle | undefined;
  const deactivate = (): void => {
    heartbeat?.close();
    heartbeat = undefined;
    node?.deactivate();
  };
  const cleanup = async (): Promise<void> => {
    await node?.close();
    node = undefined;
  };
  return {
    async configure() {
      node = await createNode(bus);
    },
    activate() {
      node?.activate();
      heartbeat = bond?.form();
    },
    deactivate,
    cleanup,
    shutdown() {
      deactivate();
      return cleanup();
    },
  };
}

async function joinRos(rcl: Rcl, name: string, argv: string[]): Promise<RclNode> {
  try {
    await rcl.init(undefined, [name, ...argv]);
    // Humble's rcl opens /rosout by itself, and warns when it is asked to again.
    return new rcl.Node(name, '', undefined, { enableRosout: process.env.ROS_DISTRO !== 'humble' });
  } catch (error) {
    throw new InputError(`ROS 2 refused to start the node: ${causeOf(error)}`);
  }
}

async function start(name: string, createNode: CreateNode): Promise<void> {
  const args = await readRosArguments(process.argv.slice(2));
  const rcl = loadRclnodejs();
  // Its handler shuts ROS down under the running node, and doesn't exit.
  rcl.removeSignalHandlers();
  const node = await joinRos(rcl, name, args.forRcl);

  const { autostart, ...overrides } = overridesFor(args, node.getFullyQualifiedName(), node.getLogger());
  const bus = new RosBus({ rcl, node, overrides });
  const settings = readParameters(
    {
      parameterOverrides: { autostart, use_sim_time: overrides.use_sim_time },
      declareParameters: (descriptors) => bus.declareParameters(descriptors),
      log: bus.log,
    },
    HOST_PARAMETERS,
  );
  if (settings.use_sim_time) bus.followSimulatedClock();
  const bond = settings.autostart ? undefined : new Bond(node, bus);
  const lifecycle = new Lifecycle(node, actionsOf(createNode, bus, bond));

  const wake = spin(node);
  let stopping: Promise<never> | undefined;
  const stop = (code: number): Promise<never> =>
    (stopping ??= Promise.race([lifecycle.change('shutdown'), delay(SHUTDOWN_LIMIT_MS)]).then(() => {
      wake();
      rcl.shutdown();
      process.exit(code);
    }));
  // Ctrl-C arrives twice, from the terminal and from launch.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void stop(0));

  if (settings.autostart && !((await lifecycle.change('configure')) && (await lifecycle.change('activate')))) {
    await stop(1);
  }
}

/** `name` holds unless the command line remaps it. */
export async function hostNode(name: string, createNode: CreateNode): Promise<void> {
  try {
    await start(name, createNode);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    console.error(`scanlock ${name}: ${error.message}`);
    process.exit(1);
  }
}
