import type { Quaternion, Vector3 } from '../formats/messages.js';
import type { Pose } from '../geometry/pose.js';

/** The pose in a message from outside, normalized. Undefined if it holds a NaN or its rotation is all zeros. */
export function checkedPose({ x, y, z }: Vector3, q: Quaternion): Pose | undefined {
  const length = Math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
  if (!Number.isFinite(x + y + z + length) || length < 1e-6) return undefined;
  return { position: [x, y, z], orientation: [q.x / length, q.y / length, q.z / length, q.w / length] };
}
