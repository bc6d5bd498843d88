// The mounts that a replay adds to a bag's tf: those that the user gives, and a guess for a lone LiDAR that has none.
import { InputError } from '../../errors.js';
import { toTransformMessage } from '../../formats/conversions.js';
import { toTime, type TransformStamped } from '../../formats/messages.js';
import { compose, IDENTITY, type Pose } from '../../geometry/pose.js';
import type { TfBuffer } from '../../nodes/tf-buffer.js';

export interface GivenMount {
  /** May be left out where there is one LiDAR. */
  readonly frame?: string;
  readonly baseFromSensor: Pose;
}

export interface Mounts {
  readonly transforms: TransformStamped[];
  /** The frame of a LiDAR that nothing places. Only its own pose can be known. */
  readonly looseFrame?: string;
}

/** A tree that the base is not in is hung from it whole, so that a sensor's own IMU comes along. */
function mountTransform(tf: TfBuffer, base: string, frame: string, baseFromSensor: Pose): TransformStamped {
  const child = tf.chain(base, frame) ? frame : (tf.ancestry(frame).at(-1) ?? frame);
  const transform = toTransformMessage(compose(baseFromSensor, tf.chain(frame, child)?.at(0) ?? IDENTITY));
  return { header: { stamp: toTime(0), frame_id: base }, child_frame_id: child, transform };
}

/** Also adds them to `tf`. */
export function placeLidars(
  path: string,
  tf: TfBuffer,
  base: string,
  lidarFrames: readonly string[],
  given: readonly GivenMount[],
): Mounts {
  const frames = [...new Set(lidarFrames)];
  const transforms: TransformStamped[] = [];
  const place = (frame: string, baseFromSensor: Pose): void => {
    transforms.push(mountTransform(tf, base, frame, baseFromSensor));
    tf.addMessage({ transforms }, true);
  };
  for (const { frame = frames.length === 1 ? frames[0] : undefined, baseFromSensor } of given) {
    if (frame === undefined || !frames.includes(frame))
      throw new InputError(`${path}: --mount must begin with a LiDAR's frame and =, one of ${frames.join(', ')}`);
    if (tf.ancestry(base).includes(frame))
      throw new InputError(`${path}: the scans are in the base's own frame ${frame}, so --mount can't place them`);
    place(frame, baseFromSensor);
  }
  const looseFrame = frames.find((frame) => !tf.chain(base, frame));
  if (looseFrame === undefined) return { transforms };
  if (frames.some((frame) => !tf.chain(looseFrame, frame)))
    throw new InputError(
      `${path}: no transform from ${base} to ${looseFrame}; give it with --mount ${looseFrame}=x,y,yaw`,
    );
  // The wheels still help if the LiDAR faces forward, and are set aside if it turns out not to.
  place(looseFrame, IDENTITY);
  return { transforms, looseFrame };
}
