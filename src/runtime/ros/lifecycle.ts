// The managed-node state machine of ROS 2, with its services. rclnodejs has one, but it can't wait for a map file to
// load, and a request for a transition that isn't available aborts the process.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../../errors.js';
import type { RclNode, RclPublisher } from './rclnodejs.js';

/** lifecycle_msgs/msg/State. */
const STATE_IDS = {
  unconfigured: 1,
  inactive: 2,
  active: 3,
  finalized: 4,
  configuring: 10,
  cleaningup: 11,
  shuttingdown: 12,
  activating: 13,
  deactivating: 14,
};
type State = keyof typeof STATE_IDS;
type Label = 'configure' | 'cleanup' | 'activate' | 'deactivate' | 'shutdown';

interface Edge {
  readonly id: number;
  readonly label: string;
  readonly from: State;
  readonly via: State;
}

/** lifecycle_msgs/msg/Transition. Failure has the id after that of success. */
const TRANSITIONS: readonly (Edge & { label: Label; to: State; successId: number })[] = [
  { id: 1, label: 'configure', from: 'unconfigured', via: 'configuring', to: 'inactive', successId: 10 },
  { id: 2, label: 'cleanup', from: 'inactive', via: 'cleaningup', to: 'unconfigured', successId: 20 },
  { id: 3, label: 'activate', from: 'inactive', via: 'activating', to: 'active', successId: 30 },
  { id: 4, label: 'deactivate', from: 'active', via: 'deactivating', to: 'inactive', successId: 40 },
  { id: 5, label: 'shutdown', from: 'unconfigured', via: 'shuttingdown', to: 'finalized', successId: 50 },
  { id: 6, label: 'shutdown', from: 'inactive', via: 'shuttingdown', to: 'finalized', successId: 50 },
  { id: 7, label: 'shutdown', from: 'active', via: 'shuttingdown', to: 'finalized', successId: 50 },
];

const stateMessage = (label: State): object => ({ id: STATE_IDS[label], label });
const edgeMessage = ({ id, label, from, via }: Edge): object => ({
  transition: { id, label },
  start_state: stateMessage(from),
  goal_state: stateMessage(via),
});

/** One that throws leaves the node in the state it was in. */
export type LifecycleActions = Record<Label, () => void | Promise<void>>;

export class Lifecycle {
  private state: State = 'unconfigured';
  private lastChange = Promise.resolve(true);
  private readonly events: RclPublisher;

  constructor(
    private readonly node: RclNode,
    private readonly actions: LifecycleActions,
  ) {
    this.events = node.createPublisher('lifecycle_msgs/msg/TransitionEvent', '~/transition_event');
    this.offer('GetState', 'get_state', () => ({ current_state: stateMessage(this.state) }));
    this.offer('GetAvailableStates', 'get_available_states', () => ({
      available_states: (Object.keys(STATE_IDS) as State[]).map(stateMessage),
    }));
    this.offer('GetAvailableTransitions', 'get_available_transitions', () => ({
      available_transitions: TRANSITIONS.filter(({ from }) => from === this.state).map(edgeMessage),
    }));
    this.offer('GetAvailableTransitions', 'get_transition_graph', () => ({
      available_transitions: TRANSITIONS.map(edgeMessage),
    }));
    this.offer('ChangeState', 'change_state', async ({ transition }: { transition: Edge }) => ({
      success: await this.change(transition.label || transition.id),
    }));
  }

  /** Whether it succeeded. Changes take their turns. */
  change(labelOrId: string | number): Promise<boolean> {
    return (this.lastChange = this.lastChange.then(() => this.perform(labelOrId)));
  }

  private async perform(labelOrId: string | number): Promise<boolean> {
    const log = this.node.getLogger();
    const transition = TRANSITIONS.find(
      ({ id, label, from }) => from === this.state && (id === labelOrId || label === labelOrId),
    );
    if (!transition) {
      const hint = this.state === 'active' ? ' Under a lifecycle manager, set autostart to false.' : '';
      log.warn(`Transition ${labelOrId} is not available while the node is ${this.state}.${hint}`);
      return false;
    }
    const { label, from, via, to, successId } = transition;
    this.follow(transition);
    try {
      await this.actions[label]();
    } catch (error) {
      log.error(`Cannot ${label}: ${messageOf(error)}`);
      this.follow({ id: successId + 1, label: 'transition_failure', from: via, via: from });
      return false;
    }
    this.follow({ id: successId, label: 'transition_success', from: via, via: to });
    return true;
  }

  private follow(edge: Edge): void {
    this.state = edge.via;
    this.events.publish(edgeMessage(edge));
  }

  private offer(type: string, name: string, answer: (request: never) => object): void {
    this.node.createService(`lifecycle_msgs/srv/${type}`, `~/${name}`, async (request) => {
      // Leaves rclnodejs's callback, inside which promises stay unsettled.
      await nextTurn();
      return answer(request);
    });
  }
}
