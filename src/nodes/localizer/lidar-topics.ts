// The LiDARs' topics. A topic can be subscribed to in only one type, so each changes to the one that is published on it.
import { InputError } from '../../errors.js';
import { SENSOR_QOS, type Subscription } from '../bus.js';
import {
  holdsRanges,
  isLidarType,
  LASER_SCAN,
  type LidarMessage,
  type LidarType,
  POINT_CLOUD,
} from '../lidar-message.js';
import type { NodeContext } from './node-context.js';

interface Input {
  readonly topic: string;
  type: LidarType;
  subscription?: Subscription;
  /** Since its type was last looked at. */
  heard: boolean;
}

export class LidarTopics {
  private readonly inputs: Input[];

  constructor(
    private readonly context: NodeContext,
    private readonly receive: (topic: string, message: LidarMessage) => void,
  ) {
    const { scan_topic, extra_scan_topics, points_topic, extra_points_topics } = context.parameters;
    const types = new Map<string, LidarType>();
    for (const topic of [scan_topic, ...extra_scan_topics]) types.set(topic, LASER_SCAN);
    for (const topic of [points_topic, ...extra_points_topics]) types.set(topic, POINT_CLOUD);
    types.delete('');
    this.inputs = [...types].map(([topic, type]) => ({ topic, type, heard: false }));
  }

  get names(): string[] {
    return this.inputs.map(({ topic }) => topic);
  }

  /** Undefined where no transport lies between the sender and the node. */
  skippedOn(topic: string): number | undefined {
    return this.inputs.find((input) => input.topic === topic)?.subscription?.skipped?.();
  }

  mayHave(kind: 'ranges' | 'clouds'): boolean {
    return this.inputs.some(({ type }) => holdsRanges(type) === (kind === 'ranges'));
  }

  listen(): void {
    for (const input of this.inputs) this.subscribe(input, input.type);
    this.followTypes();
  }

  followTypes(): void {
    for (const input of this.inputs) {
      const { topic, type, subscription, heard } = input;
      input.heard = false;
      const published = heard ? [] : (subscription?.publishedTypes() ?? []);
      const other = published.find(isLidarType);
      if (!other || published.includes(type)) continue;
      try {
        this.subscribe(input, other);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        this.subscribe(input, type);
        const cure = "Source its package's workspace, and run `colcon build` for scanlock again.";
        this.context.fault(`type ${topic}`, `${other} on ${topic} is not known to this build. ${cure}`);
      }
    }
  }

  private subscribe(input: Input, type: LidarType): void {
    if (input.subscription) this.context.unsubscribe(input.subscription);
    input.subscription = this.context.subscribe(input.topic, type, SENSOR_QOS, (message) => {
      input.heard = true;
      this.receive(input.topic, message);
    });
    input.type = type;
  }
}
