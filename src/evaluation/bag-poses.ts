// The reference and the other localizer's poses: from TUM files, or gathered from the bag while it plays.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { InputError } from '../errors.js';
import type { BagMessage, BagTopic } from '../formats/bag/bag.js';
import { type Odometry, type PoseStamped, type TFMessage, toSeconds } from '../formats/messages.js';
import { readTumInto } from '../formats/tum.js';
import { compose, IDENTITY, type Pose } from '../geometry/pose.js';
import { checkedPose } from '../nodes/checked-pose.js';
import { frameName, TfBuffer } from '../nodes/tf-buffer.js';
import { firstMessage } from '../runtime/replay/bag-frames.js';
import { candidatesFor, findTopic, isStaticTf, type NamedBag, oneOf, type Role } from '../runtime/replay/bag-topics.js';
import type { ReplayPlan } from '../runtime/replay/replay-plan.js';
import { Trajectory } from './trajectory.js';

const POSES: Role = {
  what: 'pose',
  flag: '--reference',
  takes: oneOf('geometry_msgs/msg/PoseStamped', 'geometry_msgs/msg/PoseWithCovarianceStamped', 'nav_msgs/msg/Odometry'),
};
const TF_NAME = /^tf(?::([^,]+)(?:,([^,]+))?)?$/;

/** Each is a file, a topic, or `tf[:parent[,child]]`. One left out is looked for in the bag; '' is none. */
export interface PoseChoices {
  readonly reference?: string;
  readonly compare?: string;
}

interface TfTrack {
  readonly parent: string;
  readonly child: string;
  readonly poses: Trajectory;
  newestStamp: number;
}

export class BagPoses {
  reference?: Trajectory;
  /** Best first. Whether tf holds a localizer's answer shows only once the bag has played. */
  private others: Trajectory[] = [];
  private readonly tf = new TfBuffer();
  private readonly tfTracks: TfTrack[] = [];
  private readonly byTopic = new Map<string, Trajectory>();
  /** The files that were read. */
  readonly files: string[] = [];

  private constructor(
    private readonly source: NamedBag,
    private readonly plan: ReplayPlan,
  ) {
    this.tf.addMessage({ transforms: plan.mounts }, true);
  }

  static async open(source: NamedBag, plan: ReplayPlan, choices: PoseChoices): Promise<BagPoses> {
    const poses = new BagPoses(source, plan);
    const reference = choices.reference ?? (await poses.findInMapFrame(/truth/));
    if (reference) poses.reference = await poses.follow(reference, '--reference');
    if (reference && !choices.reference) source.log.info(`Taking the reference from ${reference}; see --reference.`);
    if (choices.compare) poses.others = [await poses.follow(choices.compare, '--compare')];
    else if (choices.compare === undefined) await poses.followLocalizers();
    return poses;
  }

  /** One trajectory, read at once. `flag` is the option that named it. */
  static async read(source: NamedBag, plan: ReplayPlan, name: string, flag: string): Promise<Trajectory> {
    const poses = new BagPoses(source, plan);
    const trajectory = await poses.follow(name, flag);
    if (poses.files.length === 0) for await (const _ of poses.play(new Set(plan.tfTopics.map((tf) => tf.name)))) void _;
    return trajectory;
  }

  get other(): Trajectory | undefined {
    return this.others.find(({ length }) => length > 0);
  }

  /** The bag, such that playing it fills the trajectories, with no second pass. */
  tapped(): NamedBag {
    const { bag } = this.source;
    const messages = (names: Iterable<string>): AsyncIterable<BagMessage> => this.play(new Set(names));
    return { ...this.source, bag: { ...bag, messages } };
  }

  private async *play(wanted: ReadonlySet<string>): AsyncIterable<BagMessage> {
    const tfTopics = new Set(this.plan.tfTopics.map(({ name }) => name));
    for await (const entry of this.source.bag.messages(new Set([...wanted, ...this.byTopic.keys()]))) {
      const { topic, message } = entry;
      const poses = this.byTopic.get(topic);
      if (poses) this.onPose(poses, message as PoseStamped | Odometry);
      else if (tfTopics.has(topic)) this.onTf(message as TFMessage, isStaticTf(topic));
      if (wanted.has(topic)) yield entry;
    }
  }

  /** tf is what a robot drives on, and has a pose for every moment; AMCL's topic has one only now and then. */
  private async followLocalizers(): Promise<void> {
    const topic = await this.findInMapFrame(/amcl_pose$/);
    const candidates = [this.followTf(), ...(topic ? [await this.follow(topic, '--compare')] : [])];
    // A localizer's tf and its topic are one answer, which is not scored against itself.
    if (!candidates.some(({ source }) => source === this.reference?.source)) this.others = candidates;
  }

  private async findInMapFrame(name: RegExp): Promise<string | undefined> {
    const found: BagTopic[] = [];
    for (const topic of candidatesFor(this.source, POSES)) {
      const frame = name.test(topic.name) && (await firstMessage(this.source, topic)).frame;
      if (frame === this.plan.parameters.global_frame_id) found.push(topic);
    }
    if (found.length > 1) {
      const names = found.map(({ name }) => name).join(', ');
      this.source.log.info(`Several pose topics (${names}); choose with --reference or --compare.`);
    }
    return found.length === 1 ? found[0].name : undefined;
  }

  private async follow(name: string, flag: string): Promise<Trajectory> {
    const frames = TF_NAME.exec(name);
    if (frames) return this.followTf(frames[1], frames[2]);
    const topic = findTopic(this.source, POSES, name);
    if (topic) {
      const poses = this.byTopic.get(topic.name) ?? new Trajectory(topic.name);
      this.byTopic.set(topic.name, poses);
      return poses;
    }
    if (!existsSync(name)) {
      const topics = candidatesFor(this.source, POSES).map((candidate) => `${candidate.name}, `);
      throw new InputError(`${name}: no such file or pose topic; ${flag} can be ${topics.join('')}tf or a TUM file`);
    }
    this.files.push(name);
    return readTumInto(name, (poses) => new Trajectory(basename(name), poses));
  }

  private followTf(from = this.plan.parameters.global_frame_id, to = this.plan.parameters.base_frame_id): Trajectory {
    const [parent, child] = [frameName(from), frameName(to)];
    const poses = new Trajectory(`tf (${parent} to ${child})`);
    this.tfTracks.push({ parent, child, poses, newestStamp: NaN });
    return poses;
  }

  private onTf(message: TFMessage, isStatic: boolean): void {
    this.tf.addMessage(message, isStatic);
    for (const track of this.tfTracks) {
      const chain = this.tf.chain(track.parent, track.child);
      if (!chain || chain.newestStamp === track.newestStamp || chain.newestStamp === Infinity) continue;
      const stamp = (track.newestStamp = chain.newestStamp);
      track.poses.add({ stamp, pose: this.ofBaseInMap(chain.at(stamp), track.parent, track.child) });
    }
  }

  private onPose(poses: Trajectory, message: PoseStamped | Odometry): void {
    const { position, orientation } = 'pose' in message.pose ? message.pose.pose : message.pose;
    const pose = checkedPose(position, orientation);
    if (!pose) return;
    const [parent, child] = [message.header.frame_id, 'child_frame_id' in message ? message.child_frame_id : ''];
    poses.add({ stamp: toSeconds(message.header.stamp), pose: this.ofBaseInMap(pose, parent, child) });
  }

  /** A frame that tf does not fix to the map, or to the base, is taken to be it. */
  private ofBaseInMap(parentFromChild: Pose, parent: string, child: string): Pose {
    const fixed = (target: string, source: string): Pose => {
      const chain = this.tf.chain(frameName(target), frameName(source));
      return chain?.newestStamp === Infinity ? chain.at(0) : IDENTITY;
    };
    const { global_frame_id, base_frame_id } = this.plan.parameters;
    return compose(fixed(global_frame_id, parent), compose(parentFromChild, fixed(child, base_frame_id)));
  }
}
