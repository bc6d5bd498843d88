// SDF's poses and the named frames that they may be relative to.
import { compose, fromRollPitchYaw, IDENTITY, invert, normalize, type Pose, type Quat } from '../../geometry/pose.js';
import { DEGREE } from '../../geometry/scalars.js';
import { isTrue, type Tag } from './xml.js';

/** Past any map projection, and well inside what doubles hold to the millimetre. */
const MAX_METRES = 1e8;

/** The value of a <pose>, whatever it is relative to. */
export function parsePose(tag: Tag | undefined): Pose {
  if (!tag?.text) return IDENTITY;
  const format = tag.attribute('rotation_format') ?? 'euler_rpy';
  if (format !== 'euler_rpy' && format !== 'quat_xyzw') throw tag.error(`has the unknown rotation_format "${format}"`);
  const [x, y, z, ...rotation] = tag.numbers(format === 'quat_xyzw' ? 7 : 6);
  if (Math.hypot(x, y, z) > MAX_METRES) throw tag.error(`is over ${MAX_METRES / 1000} km from its frame`);
  if (format === 'quat_xyzw') {
    if (Math.hypot(...rotation) < 1e-9) throw tag.error('has a quaternion of zero length');
    return { position: [x, y, z], orientation: normalize(rotation as Quat) };
  }
  const [roll, pitch, yaw] = rotation.map((angle) => (isTrue(tag.attribute('degrees')) ? angle * DEGREE : angle));
  return { position: [x, y, z], orientation: fromRollPitchYaw(roll, pitch, yaw) };
}

/** A link, joint, frame or nested model. */
export interface Frame {
  readonly tag: Tag;
  readonly pose: Tag | undefined;
  /** What the pose is relative to where it does not say; the scope itself by default. */
  readonly parent?: string;
  /** A nested model's own frames. */
  readonly inner?: Scope;
  /** The inner frame that the pose places, if not the model's own. */
  readonly placement?: { readonly name: string; readonly tag: Tag };
  /** Whether the inner frames go by their bare names in this scope too. */
  readonly merged?: boolean;
}

/** The frames of one model or world. */
export class Scope {
  private readonly frames = new Map<string, Frame>();
  private readonly poses = new Map<Frame, Pose | 'resolving'>();

  constructor(private readonly warn: (message: string) => void) {}

  add<Added extends Frame>(name: string, frame: Added): Added {
    if (!this.frames.has(name)) this.frames.set(name, frame);
    return frame;
  }

  /** Returns scopeFromFrame. */
  poseOf(frame: Frame): Pose {
    const known = this.poses.get(frame);
    if (known && known !== 'resolving') return known;
    this.poses.set(frame, 'resolving');
    let pose = this.resolve(frame.pose, frame.parent ?? IDENTITY, frame.pose ?? frame.tag);
    if (frame.inner && frame.placement) {
      pose = compose(pose, invert(frame.inner.named(frame.placement.name, frame.placement.tag)));
    }
    this.poses.set(frame, pose);
    return pose;
  }

  /** Takes a <pose> to this scope. `parent` is the frame, or its name, that it is relative to where it does not say. */
  resolve(pose: Tag | undefined, parent: Pose | string, blame: Tag): Pose {
    const base = pose?.attribute('relative_to') ?? this.olderFrameOf(pose) ?? parent;
    return compose(typeof base === 'string' ? this.named(base, blame) : base, parsePose(pose));
  }

  /** Up to SDF 1.6, `relative_to` was `frame`. Gazebo Classic never looked at it, so a wrong one is no error. */
  private olderFrameOf(pose: Tag | undefined): Pose | undefined {
    const name = pose?.attribute('frame');
    if (!pose || !name) return undefined;
    const found = this.frames.get(name)?.pose === pose ? undefined : this.lookUp(name, pose);
    if (!found) this.warn(pose.describe(`is taken as relative to its parent: there is no other frame "${name}"`));
    return found;
  }

  private named(name: string, blame: Tag): Pose {
    const pose = this.lookUp(name, blame);
    if (!pose) throw blame.error(`refers to the frame "${name}", which does not exist`);
    return pose;
  }

  private lookUp(name: string, blame: Tag): Pose | undefined {
    const placed = (frame: Frame): Pose => {
      if (this.poses.get(frame) === 'resolving') throw blame.error(`is relative to itself, through "${name}"`);
      return this.poseOf(frame);
    };
    const frame = this.frames.get(name);
    if (frame) return placed(frame);
    if (name === '__model__' || name === 'world') return IDENTITY;
    for (const [prefix, outer] of this.frames) {
      const innerName = name.startsWith(`${prefix}::`) ? name.slice(prefix.length + 2) : outer.merged && name;
      const modelFromFrame = innerName && outer.inner?.lookUp(innerName, blame);
      if (modelFromFrame) return compose(placed(outer), modelFromFrame);
    }
    return undefined;
  }
}
