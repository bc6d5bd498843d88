import { type TFMessage, toSeconds, type TransformStamped } from '../formats/messages.js';
import type { Pose, StampedPose } from '../geometry/pose.js';
import { between, compose, IDENTITY } from '../geometry/pose.js';
import { checkedPose } from './checked-pose.js';
import { PoseHistory } from './pose-history.js';

/** Some detectors name a new frame for everything they see. */
const MAX_FRAMES = 1000;

/** tf2 takes `/base_link`, which ROS 1 drivers send, for `base_link`. */
export const frameName = (frameId: string): string => (frameId.startsWith('/') ? frameId.replace(/^\/+/, '') : frameId);

/** One transform of a tf message, by the names that the buffer uses. */
export interface TfLink {
  readonly parent: string;
  readonly child: string;
  readonly message: TransformStamped;
}

export interface TfMessageOptions {
  /** Transforms from such a parent are left out. */
  readonly ignoresParent?: (parent: string, link: TfLink) => boolean;
  readonly onAccepted?: (link: TfLink) => void;
  /** The transform is not a valid pose, and is left out. */
  readonly onInvalid?: (link: TfLink) => void;
}

interface Edge {
  readonly parent: string;
  readonly parentFromChild: PoseHistory;
  readonly isStatic: boolean;
}

/** The way through the tree from a source frame to a target frame. */
export class TfChain {
  constructor(
    private readonly aboveSource: readonly Edge[],
    private readonly aboveTarget: readonly Edge[],
  ) {}

  /** The time up to which every link is known: infinite if all are static. */
  get newestStamp(): number {
    return Math.min(newestOf(this.aboveSource), newestOf(this.aboveTarget));
  }

  /** targetFromSource. See PoseHistory.at. */
  at(stamp: number, aheadSeconds = 0): Pose {
    const topFromSource = climb(this.aboveSource, stamp, aheadSeconds);
    if (this.aboveTarget.length === 0) return topFromSource;
    return between(climb(this.aboveTarget, stamp, aheadSeconds), topFromSource);
  }
}

function newestOf(edges: readonly Edge[]): number {
  let newest = Infinity;
  for (const edge of edges) if (!edge.isStatic) newest = Math.min(newest, edge.parentFromChild.newestStamp);
  return newest;
}

function climb(edges: readonly Edge[], stamp: number, aheadSeconds: number): Pose {
  let topFromFrame = IDENTITY;
  for (const edge of edges) {
    const parentFromChild = edge.parentFromChild.at(stamp, aheadSeconds);
    topFromFrame = topFromFrame === IDENTITY ? parentFromChild : compose(parentFromChild, topFromFrame);
  }
  return topFromFrame;
}

/** The tree of frames over the last few seconds. Names come without a leading slash. */
export class TfBuffer {
  private readonly edgeOf = new Map<string, Edge>();
  /** By target, then source, for as long as the tree keeps its shape. */
  private readonly chains = new Map<string, Map<string, TfChain>>();

  addMessage({ transforms }: TFMessage, isStatic: boolean, options: TfMessageOptions = {}): void {
    for (const message of transforms) {
      const { header, child_frame_id, transform } = message;
      const link = { parent: frameName(header.frame_id), child: frameName(child_frame_id), message };
      if (options.ignoresParent?.(link.parent, link)) continue;
      const pose = checkedPose(transform.translation, transform.rotation);
      if (!pose) {
        options.onInvalid?.(link);
        continue;
      }
      this.add(link.parent, link.child, { stamp: toSeconds(header.stamp), pose }, isStatic);
      options.onAccepted?.(link);
    }
  }

  add(parent: string, child: string, parentFromChild: StampedPose, isStatic: boolean): void {
    const edge = this.edgeOf.get(child);
    if (edge?.parent === parent && !edge.isStatic && !isStatic) {
      edge.parentFromChild.add(parentFromChild);
      return;
    }
    if (this.ancestry(parent).includes(child)) return;
    if (!edge && this.edgeOf.size >= MAX_FRAMES) this.forgetStalest();
    this.edgeOf.set(child, { parent, parentFromChild: new PoseHistory(parentFromChild), isStatic });
    this.chains.clear();
  }

  /** Undefined if the frames are not connected. */
  chain(target: string, source: string): TfChain | undefined {
    const known = this.chains.get(target)?.get(source);
    if (known) return known;
    const [fromTarget, fromSource] = [this.ancestry(target), this.ancestry(source)];
    const top = fromSource.find((frame) => fromTarget.includes(frame));
    if (top === undefined) return undefined;
    const edges = (frames: string[]): Edge[] =>
      frames.slice(0, frames.indexOf(top)).flatMap((frame) => this.edgeOf.get(frame) ?? []);
    const chain = new TfChain(edges(fromSource), edges(fromTarget));
    this.chains.set(target, (this.chains.get(target) ?? new Map<string, TfChain>()).set(source, chain));
    return chain;
  }

  /** The frame, its parent, and so on up to the root. */
  ancestry(frame: string): string[] {
    const frames = [frame];
    for (let edge = this.edgeOf.get(frame); edge; edge = this.edgeOf.get(edge.parent)) frames.push(edge.parent);
    return frames;
  }

  /** Whether the frame moves on its parent. */
  moves(frame: string): boolean {
    return this.edgeOf.get(frame)?.isStatic === false;
  }

  frames(): string[] {
    return [...new Set([...this.edgeOf].flatMap(([child, { parent }]) => [parent, child]))];
  }

  private forgetStalest(): void {
    const [child] = [...this.edgeOf].reduce((a, b) => (newestOf([b[1]]) < newestOf([a[1]]) ? b : a));
    this.edgeOf.delete(child);
  }
}
