// What real drivers do, and what people get wrong on a robot, for the simulator to do on purpose.
import { InputError } from '../../errors.js';
import { parseDecimal } from '../../formats/numbers.js';

const SWITCHES = [
  'clockwise',
  'end-stamp',
  'zero-stamps',
  'mirrored',
  'no-mount',
  'top-ring',
  'rear-lidar',
  'multi-echo',
  'livox',
  'old-cloud',
  'imu-in-g',
  'imu-in-degrees',
] as const;
/** Each with its unit, and the largest size that it takes. */
const AMOUNTS = { late: ['seconds', 10], turned: ['radians', 6.3], turret: ['rad/s', 10] } as const;

export type Quirks = Partial<Record<(typeof SWITCHES)[number], boolean> & Record<keyof typeof AMOUNTS, number>>;

export const QUIRK_FORMS = [...SWITCHES, ...Object.entries(AMOUNTS).map(([name, [unit]]) => `${name}=<${unit}>`)];

function parseQuirk(text: string): Quirks {
  const [name, ...values] = text.split('=').map((part) => part.trim());
  if (values.length === 0 && SWITCHES.some((known) => known === name)) return { [name]: true };
  const [, [unit, most] = []] = Object.entries(AMOUNTS).find(([known]) => known === name) ?? [];
  if (most === undefined) throw new InputError(`there is no quirk ${text}; there are ${QUIRK_FORMS.join(', ')}`);
  const amount = values.length === 1 ? parseDecimal(values[0]) : undefined;
  if (amount !== undefined && Math.abs(amount) <= most) return { [name]: amount };
  throw new InputError(`the quirk ${name} takes a number of ${unit} from -${most} to ${most}, as in ${name}=0.5`);
}

export function parseQuirks(texts: readonly string[]): Quirks {
  const quirks = texts.filter(Boolean).reduce((all: Quirks, text) => ({ ...all, ...parseQuirk(text) }), {});
  if (quirks.livox && quirks['old-cloud']) throw new InputError('the quirks livox and old-cloud exclude each other');
  return quirks;
}
