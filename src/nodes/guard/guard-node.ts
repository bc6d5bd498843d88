// Stands between whatever drives the robot and its base. A stale transform stops Nav2's controller, but not its recoveries.
import { type Messages, toTime, type Twist, type Vector3 } from '../../formats/messages.js';
import {
  type Bus,
  type BusNode,
  DEFAULT_QOS,
  type Handle,
  type Publisher,
  SENSOR_QOS,
  type Subscription,
} from '../bus.js';
import { type ParametersOf, readParameters, real, text } from '../parameters.js';

export const GUARD_PARAMETERS = {
  state_topic: text('localizer/state', "The localizer's `~/state`."),
  state_timeout: real(0.35, 'Seconds without a state after which the robot is stopped.', { min: 0.15, max: 60 }),
  degraded_speed_share: real(0.5, 'The share of the commanded speed that is passed on while the pose is degraded.', {
    min: 0,
    max: 1,
  }),
};

const TICK_SECONDS = 0.05;
const TICKS_PER_LOOK = 5;
/** A stop is repeated for this long, in case one is lost. Then the topic is left to whoever drives by hand. */
const STOP_TICKS = 20;

const COMMAND_TYPES = ['geometry_msgs/msg/Twist', 'geometry_msgs/msg/TwistStamped'] as const;
type CommandType = (typeof COMMAND_TYPES)[number];
type Command = Messages[CommandType];

const ZERO: Vector3 = { x: 0, y: 0, z: 0 };
const twistOf = (command: Command): Twist => ('twist' in command ? command.twist : command);
const times = (share: number, { x, y, z }: Vector3): Vector3 =>
  share === 0 ? ZERO : { x: share * x, y: share * y, z: share * z };

export class GuardNode implements BusNode {
  private readonly parameters: ParametersOf<typeof GUARD_PARAMETERS>;
  private whileActive: Handle[] = [];
  private input?: { readonly type: CommandType; readonly subscription: Subscription; heard: boolean };
  private output?: Publisher<Command>;
  private state = { name: 'silent', at: -Infinity };
  /** The last command, until the robot has been told to stop for long enough. */
  private driving?: { readonly command: Command; stopsSent: number };
  private wasStopped = false;
  private ticks = 0;

  /** `stopwatch` is in seconds, and goes on when `/clock` stops. */
  constructor(
    private readonly bus: Bus,
    private readonly stopwatch: () => number,
  ) {
    this.parameters = readParameters(bus, GUARD_PARAMETERS);
  }

  activate(): void {
    const { bus } = this;
    this.listen(COMMAND_TYPES[0]);
    this.whileActive = [
      bus.subscribe(this.parameters.state_topic, 'std_msgs/msg/String', DEFAULT_QOS, ({ data }) => {
        this.state = { name: data, at: this.stopwatch() };
        if (this.driving?.stopsSent === 0) this.stopIfLost();
      }),
      bus.timer(TICK_SECONDS, () => {
        this.stopIfLost();
        if (this.ticks++ % TICKS_PER_LOOK === 0) this.followType();
      }),
    ];
  }

  deactivate(): void {
    if (this.driving) this.send(this.driving.command, 0);
    for (const handle of [...this.whileActive.splice(0), this.input?.subscription, this.output]) handle?.close();
    this.input = this.output = this.driving = undefined;
  }

  close(): Promise<void> {
    this.deactivate();
    return Promise.resolve();
  }

  private get stateName(): string {
    return this.stopwatch() - this.state.at > this.parameters.state_timeout ? 'silent' : this.state.name;
  }

  private get share(): number {
    const { stateName } = this;
    return stateName === 'tracking' ? 1 : stateName === 'degraded' ? this.parameters.degraded_speed_share : 0;
  }

  private listen(type: CommandType): void {
    this.input?.subscription.close();
    this.output?.close();
    this.output = this.driving = undefined;
    const subscription = this.bus.subscribe('cmd_vel_in', type, SENSOR_QOS, (command) => this.onCommand(command));
    this.input = { type, subscription, heard: false };
  }

  /** A node can't subscribe to one topic in two types. The output opens early, so that the first command is not lost. */
  private followType(): void {
    if (!this.input) return;
    const { type, subscription, heard } = this.input;
    this.input.heard = false;
    const published = heard ? [type] : subscription.publishedTypes();
    const wanted = [type, ...COMMAND_TYPES].find((known) => published.includes(known));
    if (wanted && wanted !== type) this.listen(wanted);
    if (wanted) this.openOutput();
  }

  private openOutput(): Publisher<Command> | undefined {
    return (this.output ??= this.input && this.bus.publisher('cmd_vel', this.input.type, DEFAULT_QOS));
  }

  private onCommand(command: Command): void {
    if (this.input) this.input.heard = true;
    this.driving = { command, stopsSent: 0 };
    this.send(command, this.share);
    this.announce();
  }

  private stopIfLost(): void {
    const { driving } = this;
    if (!driving || this.share > 0) return;
    this.send(driving.command, 0);
    this.announce();
    if (++driving.stopsSent >= STOP_TICKS) this.driving = undefined;
  }

  private send(command: Command, share: number): void {
    const { linear, angular } = twistOf(command);
    const twist = { linear: times(share, linear), angular: times(share, angular) };
    if (!('header' in command)) return this.openOutput()?.publish(twist);
    // A base refuses a command whose stamp is old, and must not refuse a stop.
    const header = share === 0 ? { ...command.header, stamp: toTime(this.bus.now()) } : command.header;
    this.openOutput()?.publish({ header, twist });
  }

  private announce(): void {
    const isStopped = this.share === 0;
    if (isStopped === this.wasStopped) return;
    this.wasStopped = isStopped;
    if (isStopped) this.bus.log.warn(`Stopping the robot: ${this.parameters.state_topic} is ${this.stateName}.`);
    else this.bus.log.info('Passing commands on again.');
  }
}
