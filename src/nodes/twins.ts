// A driver often sends each sweep twice, as a cloud and as ranges. Only one of the two is used.
import { transformPoints } from '../geometry/cloud.js';
import { IDENTITY, norm } from '../geometry/pose.js';
import { DEGREE } from '../geometry/scalars.js';
import type { LidarReturns } from './lidar-message.js';
import type { TfBuffer } from './tf-buffer.js';

/** Frames this near together lie in one housing, as Ouster's `os_sensor` and `os_lidar` do. */
const HOUSING_METRES = 0.05;
const BEARINGS = 180;
/** Ranges are a level slice if this share of them end on the cloud's points that are about level with the sensor. */
const SLICE = { share: 0.7, slope: Math.tan(10 * DEGREE), metres: 0.03, perMetre: 0.01 };

export interface TwinFrames {
  readonly tf: TfBuffer;
  readonly base: string;
  readonly ofRanges: string;
  readonly ofCloud: string;
}

/** No sensor sits in the base's own frame, so ranges that are given there were cut from a cloud. */
const areCut = ({ base, ofRanges, ofCloud }: TwinFrames): boolean =>
  ofRanges !== ofCloud && (ofRanges === base || /(^|\/)base_(link|footprint)$/.test(ofRanges));

export function areTwins(frames: TwinFrames): boolean {
  const rangesFromCloud = frames.tf.chain(frames.ofRanges, frames.ofCloud)?.at(Infinity);
  return rangesFromCloud !== undefined && (areCut(frames) || norm(rangesFromCloud.position) < HOUSING_METRES);
}

const bearingOf = (x: number, y: number): number =>
  Math.round((Math.atan2(y, x) / (2 * Math.PI) + 0.5) * BEARINGS) % BEARINGS;

/**
 * Whether the ranges suit a 2D map, which was likely made from them. A ring that points up or down does not, though
 * its message has it level. Takes one sweep in both forms.
 */
export function areLevel(ranges: LidarReturns, cloud: LidarReturns, frames: TwinFrames): boolean {
  if (cloud.planar || areCut(frames)) return true;
  const points = transformPoints(
    frames.tf.chain(frames.ofRanges, frames.ofCloud)?.at(Infinity) ?? IDENTITY,
    cloud.points,
  );
  const levelMetres = Array.from({ length: BEARINGS }, (): number[] => []);
  for (let at = 0; at < points.length; at += 3) {
    const metres = Math.hypot(points[at], points[at + 1]);
    if (Math.abs(points[at + 2]) < SLICE.slope * metres)
      levelMetres[bearingOf(points[at], points[at + 1])].push(metres);
  }
  let found = 0;
  for (let at = 0; at < ranges.points.length; at += 3) {
    const [x, y] = ranges.points.subarray(at, at + 2);
    const [metres, bearing] = [Math.hypot(x, y), bearingOf(x, y)];
    const isNear = (other: number): boolean => Math.abs(other - metres) < SLICE.metres + SLICE.perMetre * metres;
    if ([-1, 0, 1].some((side) => levelMetres.at((bearing + side) % BEARINGS)?.some(isNear))) found++;
  }
  return found > (SLICE.share * ranges.points.length) / 3;
}
