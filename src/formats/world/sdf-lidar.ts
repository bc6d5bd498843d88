import { type AngleSpan, LEVEL, type LidarSpec } from '../../sim/lidar-spec.js';
import { DEFAULT_RATE_HZ, MAX_RANGE_METRES, MAX_RATE_HZ, MAX_RAYS } from './lidar-limits.js';
import type { Tag } from './xml.js';

/** Lets 6.2832 and 1.571 stand for a turn and a right angle. */
const ROUNDING_RADIANS = 0.01;

/** The <lidar> or <ray> of a <sensor>. Saved worlds hold such a block on sensors of other types too. */
export function lidarBlockOf(sensor: Tag): Tag | undefined {
  return /lidar|ray/.test(sensor.attribute('type') ?? 'lidar') ? sensor.all('lidar', 'ray')[0] : undefined;
}

function checked(
  parent: Tag,
  path: string,
  fallback: number,
  rule: string,
  isValid: (value: number) => boolean,
): number {
  const value = parent.numberAt(path, fallback);
  if (!isValid(value)) throw parent.need(path).error(`must be ${rule}, not ${value}`);
  return value;
}

function parseSpan(tag: Tag, defaultSamples: number, limitRadians: number): AngleSpan {
  const samples = checked(
    tag,
    'samples',
    defaultSamples,
    'a whole number above 0',
    (n) => Number.isInteger(n) && n > 0,
  );
  const resolution = checked(tag, 'resolution', 1, 'above 0', (value) => value > 0);
  const [min, max] = ['min_angle', 'max_angle'].map((name) =>
    checked(
      tag,
      name,
      0,
      `in radians, within ${limitRadians.toFixed(4)} of 0`,
      (angle) => Math.abs(angle) <= limitRadians + ROUNDING_RADIANS,
    ),
  );
  const count = Math.max(1, Math.round(samples * resolution));
  if (count === 1) return { count, min, max: min };
  if (max <= min) throw tag.error(`needs a <max_angle> above its <min_angle>, not ${min} to ${max}`);
  if (max - min > 2 * Math.PI + ROUNDING_RADIANS) throw tag.error(`spans more than a turn: ${min} to ${max}`);
  return { count, min, max };
}

export function parseLidar(block: Tag, sensor?: Tag): LidarSpec {
  const azimuths = parseSpan(block.need('scan/horizontal'), 640, 2 * Math.PI);
  const vertical = block.find('scan/vertical');
  const elevations = vertical ? parseSpan(vertical, 1, Math.PI / 2) : LEVEL;
  const rays = azimuths.count * elevations.count;
  if (rays > MAX_RAYS) throw block.need('scan').error(`has ${rays} rays, past the limit of ${MAX_RAYS}`);
  const min = checked(block, 'range/min', 0, '0 or more', (metres) => metres >= 0);
  const max = checked(
    block,
    'range/max',
    0,
    `above <min> and at most ${MAX_RANGE_METRES}`,
    (metres) => metres > min && metres <= MAX_RANGE_METRES,
  );
  // In SDF a rate of 0 means as fast as the physics runs.
  const rateHz =
    sensor && checked(sensor, 'update_rate', 0, `from 0 to ${MAX_RATE_HZ}`, (hz) => hz >= 0 && hz <= MAX_RATE_HZ);
  const noiseType = block.find('noise/type')?.text ?? block.find('noise')?.attribute('type');
  const visibilityMask = block.bitsAt('visibility_mask');
  return {
    ...(visibilityMask !== undefined && { visibilityMask }),
    azimuths,
    elevations,
    rateHz: rateHz || DEFAULT_RATE_HZ,
    minRangeMetres: min,
    maxRangeMetres: max,
    rangeSigmaMetres: noiseType === 'none' ? 0 : checked(block, 'noise/stddev', 0, '0 or more', (sigma) => sigma >= 0),
    dropout: 0,
  };
}
