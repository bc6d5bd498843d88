import { type Messages, type MessageType, toTime } from '../../formats/messages.js';
import { type Entities, Obstacle, STILL } from '../../sim/entities.js';
import type { SimulatedRobot } from '../../sim/simulated-robot.js';
import { type Bus, type BusNode, DEFAULT_QOS, type Handle, type Publisher } from '../bus.js';
import { checkedValue, readParameters } from '../parameters.js';
import type { Controls, ResetScope } from './controls.js';
import { offerEntityServices } from './entity-services.js';
import { offerPlainControls } from './plain-controls.js';
import { RobotDriver, type RobotInterface } from './robot-driver.js';
import { PACE_PARAMETERS, type SimulatorParameters } from './simulator-parameters.js';
import { StepClock, TICK_SECONDS } from './step-clock.js';
import { offerTimeServices } from './time-services.js';

/** While paused it repeats the time, for nodes that start late. */
const PAUSED_CLOCK_SECONDS = 0.25;

export interface SimulatorNodeOptions extends Pick<Controls, 'readModel'> {
  readonly bus: Bus;
  readonly parameters: SimulatorParameters;
  readonly entities: Entities;
  readonly robots: readonly { readonly robot: SimulatedRobot; readonly names: RobotInterface }[];
  /** Paces `/clock`, in seconds. */
  readonly stopwatch: () => number;
  /** What `/clock` starts at. */
  readonly firstStamp: number;
  /** Frees the LiDARs' back ends. */
  readonly release: () => Promise<void>;
}

/** Steps its robots through time together, and offers the controls of their world. */
export class SimulatorNode implements BusNode {
  private readonly clock: StepClock;
  private readonly drivers: RobotDriver[];
  private readonly clockPublisher?: Publisher<Messages['rosgraph_msgs/msg/Clock']>;
  private readonly parameterChanges: Handle;
  private whileActive: Handle[] = [];

  constructor(private readonly options: SimulatorNodeOptions) {
    const { bus, parameters, robots, stopwatch, firstStamp } = options;
    const leader = parameters.publish_clock ? undefined : () => bus.now();
    this.clock = new StepClock({ stopwatch, leader, firstStamp, onStep: () => this.publishStep() });
    this.clock.setPaused(parameters.paused);
    this.clock.setRealTimeFactor(parameters.real_time_factor);
    this.drivers = robots.map(({ robot, names }) => new RobotDriver(bus, this.clock, robot, names));
    this.parameterChanges = bus.onParameters(({ real_time_factor }) => Promise.resolve(this.setPace(real_time_factor)));
    if (!leader) this.clockPublisher = bus.publisher('/clock', 'rosgraph_msgs/msg/Clock', DEFAULT_QOS);
  }

  /** The type of each topic on which its robots publish readings or transforms. */
  get topics(): Record<string, MessageType> {
    return Object.fromEntries(this.drivers.flatMap(({ topics }) => Object.entries(topics)));
  }

  activate(): void {
    const { clock } = this;
    const { bus, parameters, entities, robots, readModel } = this.options;
    const controls: Controls = {
      clock,
      entities,
      robots: new Map(robots.map(({ robot }) => [robot.plan.name, robot])),
      worldFrame: parameters.global_frame_id,
      readModel,
      reset: (scope) => this.reset(scope),
    };
    clock.wake();
    this.whileActive = [
      bus.timer(TICK_SECONDS, () => clock.tick()),
      bus.timer(PAUSED_CLOCK_SECONDS, () => clock.paused && this.publishTime()),
      ...[offerPlainControls, offerTimeServices, offerEntityServices].flatMap((offer) => offer(bus, controls)),
    ];
    for (const driver of this.drivers) driver.activate();
  }

  deactivate(): void {
    this.clock.interrupt();
    for (const handle of this.whileActive.splice(0)) handle.close();
    for (const driver of this.drivers) driver.deactivate();
  }

  async close(): Promise<void> {
    this.deactivate();
    for (const handle of [...this.drivers, this.clockPublisher, this.parameterChanges]) handle?.close();
    await this.options.release();
  }

  private setPace(factor: unknown): void {
    const { bus } = this.options;
    this.clock.setRealTimeFactor(checkedValue('real_time_factor', PACE_PARAMETERS.real_time_factor, factor));
    const declareParameters = bus.declareParameters.bind(bus);
    readParameters(
      { parameterOverrides: { real_time_factor: factor }, declareParameters, log: bus.log },
      PACE_PARAMETERS,
    );
  }

  private publishStep(): void {
    this.publishTime();
    for (const driver of this.drivers) driver.catchUp();
  }

  private publishTime(): void {
    this.clockPublisher?.publish({ clock: toTime(this.clock.stampOf()) });
  }

  private reset({ state, spawned, time }: ResetScope): void {
    const { clock } = this;
    const { entities } = this.options;
    if (time) clock.checkOwn();
    for (const [name, entity] of entities) {
      if (!(entity instanceof Obstacle)) continue;
      if (spawned) entities.delete(name);
      else if (state) entity.place(entity.spawnPose, STILL, 0);
    }
    if (state) {
      clock.restart();
      for (const driver of this.drivers) driver.restart();
    }
    if (time) clock.rewind();
    this.publishTime();
  }
}
