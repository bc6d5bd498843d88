import { z } from 'zod';
import { InputError } from '../../errors.js';
import { DEGREE } from '../../geometry/scalars.js';
import { LIDAR_PRESETS } from '../../sim/lidar-presets.js';
import { type AngleSpan, LEVEL, type LidarSpec } from '../../sim/lidar-spec.js';
import { readYaml } from '../files.js';
import { parseDecimal } from '../numbers.js';
import { DEFAULT_RATE_HZ, MAX_RANGE_METRES, MAX_RATE_HZ, MAX_RAYS } from './lidar-limits.js';
import { oneLine } from './xml.js';

function number(
  min: number,
  max: number,
  kind: 'number' | 'whole number' = 'number',
): z.ZodOptional<z.ZodType<number>> {
  const error = `must be a ${kind} from ${min} to ${max}`;
  return z
    .string({ error })
    .transform((text) => parseDecimal(text) ?? NaN)
    .refine((value) => value >= min && value <= max && (kind === 'number' || Number.isInteger(value)), { error })
    .optional();
}

const section = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) =>
      `${issue.code === 'unrecognized_keys' ? `has the unknown key ${issue.keys[0]}; it ` : ''}must have keys among ${Object.keys(shape).join(', ')}`,
  });

const [HORIZONTAL, VERTICAL] = [360, 90].map((limit) =>
  section({
    samples: number(1, MAX_RAYS, 'whole number'),
    min_degrees: number(-limit, limit),
    max_degrees: number(-limit, limit),
  }),
);

const LIDAR = section({
  preset: z
    .enum(Object.keys(LIDAR_PRESETS), { error: `must be one of ${Object.keys(LIDAR_PRESETS).join(', ')}` })
    .optional(),
  horizontal: HORIZONTAL.optional(),
  vertical: VERTICAL.optional(),
  range: section({
    min: number(0, MAX_RANGE_METRES),
    max: number(0, MAX_RANGE_METRES),
    sigma: number(0, 10),
  }).optional(),
  rate_hz: number(0.01, MAX_RATE_HZ),
  dropout: number(0, 1),
});

const isFullTurn = ({ count, min, max }: AngleSpan): boolean =>
  ((max - min) * count) / (count - 1) > 2 * Math.PI - 1e-9;

export async function readLidarYaml(path: string): Promise<LidarSpec> {
  const refuse = (what: string): never => {
    throw new InputError(`${path}: ${oneLine(what)}`);
  };
  const { data: file, error } = LIDAR.safeParse(await readYaml(path));
  if (!file) return refuse([error.issues[0].path.join('.'), error.issues[0].message].join(' ').trim());
  const preset = file.preset ? LIDAR_PRESETS[file.preset] : undefined;

  const span = (name: 'horizontal' | 'vertical', base: AngleSpan | undefined): AngleSpan => {
    if (!file[name] && base) return base;
    const { samples, min_degrees: low, max_degrees: high } = file[name] ?? {};
    const count = samples ?? base?.count ?? refuse(`${name}.samples is missing`);
    const turns = name === 'horizontal' && (!base || isFullTurn(base));
    const min = low === undefined ? (turns || !base ? -Math.PI : base.min) : low * DEGREE;
    const max = high === undefined ? (turns || !base ? Math.PI : base.max) : high * DEGREE;
    if (count === 1) return low === undefined ? LEVEL : { count, min, max: min };
    if (max <= min || max - min > 2 * Math.PI + 1e-9)
      refuse(`${name} needs max_degrees above min_degrees, by at most 360`);
    // The ray at the end of a full turn would be the first one over again.
    return { count, min, max: Math.min(max, min + (2 * Math.PI * (count - 1)) / count) };
  };
  const azimuths = span('horizontal', preset?.azimuths);
  const elevations = span('vertical', preset?.elevations ?? LEVEL);
  if (azimuths.count * elevations.count > MAX_RAYS)
    refuse(`horizontal and vertical samples are past the limit of ${MAX_RAYS} rays`);
  const minRangeMetres = file.range?.min ?? preset?.minRangeMetres ?? 0;
  const maxRangeMetres = file.range?.max ?? preset?.maxRangeMetres ?? refuse('range.max is missing');
  if (maxRangeMetres <= minRangeMetres) refuse('range.max must be above range.min');
  return {
    ...preset,
    azimuths,
    elevations,
    rateHz: file.rate_hz ?? preset?.rateHz ?? DEFAULT_RATE_HZ,
    minRangeMetres,
    maxRangeMetres,
    rangeSigmaMetres: file.range?.sigma ?? preset?.rangeSigmaMetres ?? 0,
    dropout: file.dropout ?? preset?.dropout ?? 0,
  };
}
