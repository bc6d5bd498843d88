// One schema per node gives its validation, defaults, descriptors and reference table.
import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { InputError } from '../errors.js';
import type { Bus, ParameterDescriptor, ParameterValue } from './bus.js';

export interface Parameter<Value extends ParameterValue> {
  readonly type: ParameterDescriptor['type'];
  readonly fallback: Value;
  readonly description: string;
  /** What a value must be, in words that follow "must be". */
  readonly expected: string;
  readonly check: z.ZodType<Value>;
  readonly changeable?: boolean;
}

export type Schema = Readonly<Record<string, Parameter<ParameterValue>>>;
export type ParametersOf<S extends Schema> = { readonly [Name in keyof S]: S[Name]['fallback'] };

export interface Bounds {
  readonly min?: number;
  readonly max?: number;
}

/** Every ROS node has these, and the bus acts on them. */
const NAMES_OF_ROS = /^(use_sim_time|start_type_description_service|qos_overrides\..*)$/;

// Launch files and people quote numbers, and rclnodejs hands integers over as BigInt.
const anyNumber = z.union([z.number(), z.bigint(), z.string().trim().min(1)]).transform(Number);
const anyText = z.union([z.string(), z.number(), z.bigint()]).transform(String);

const within = ({ min = -Infinity, max = Infinity }: Bounds): z.ZodNumber => z.number().min(min).max(max);

function describeBounds({ min, max }: Bounds): string {
  if (min === undefined) return max === undefined ? '' : ` of at most ${max}`;
  return max === undefined ? ` of at least ${min}` : ` from ${min} to ${max}`;
}

export const flag = (fallback: boolean, description: string): Parameter<boolean> => ({
  type: 'bool',
  fallback,
  description,
  expected: 'true or false',
  check: z.union([z.boolean(), anyText.pipe(z.stringbool())]),
});

export const integer = (fallback: number, description: string, bounds: Bounds = {}): Parameter<number> => ({
  type: 'integer',
  fallback,
  description,
  expected: `a whole number${describeBounds(bounds)}`,
  check: anyNumber.pipe(within(bounds).int()),
});

export const real = (fallback: number, description: string, bounds: Bounds = {}): Parameter<number> => ({
  type: 'double',
  fallback,
  description,
  expected: `a number${describeBounds(bounds)}`,
  check: anyNumber.pipe(within(bounds)),
});

export const text = (fallback: string, description: string): Parameter<string> => ({
  type: 'string',
  fallback,
  description,
  expected: 'text',
  check: anyText,
});

export const choice = <const Option extends string>(
  options: readonly Option[],
  fallback: NoInfer<Option>,
  description: string,
): Parameter<Option> => ({
  type: 'string',
  fallback,
  description,
  expected: `one of ${options.join(', ')}`,
  check: z.enum(options),
});

/** A number, unless it is to be estimated. ROS has no such type, so it is shown as text. */
export const realOrAuto = (description: string, bounds: Bounds = {}): Parameter<string> => ({
  type: 'string',
  fallback: 'auto',
  description,
  expected: `auto or a number${describeBounds(bounds)}`,
  check: z.union([z.literal('auto'), anyNumber.pipe(within(bounds)).transform(String)]),
});

/** Text, which may also be given as a list of numbers. */
export const textOrNumbers = (fallback: string, description: string): Parameter<string> => ({
  ...text(fallback, description),
  check: z.union([anyText, z.array(anyNumber).transform(String)]),
});

/** A list of numbers, of one of the given lengths if there are any. */
export const reals = (fallback: number[], description: string, lengths?: readonly number[]): Parameter<number[]> => ({
  type: 'double_array',
  fallback,
  description,
  expected: `a list of ${lengths ? `${lengths.join(' or ')} ` : ''}numbers`,
  check: z.array(anyNumber.pipe(z.number())).refine((list) => lengths?.includes(list.length) ?? true),
});

/** A list of names. A single name is a list of one. */
export const texts = (fallback: string[], description: string): Parameter<string[]> => ({
  type: 'string_array',
  fallback,
  description,
  expected: 'a list of names',
  check: z.union([z.array(z.string()), z.string().transform((one) => [one])]),
});

/** Marks all of a schema's parameters but the `fixed` ones as open to change while the node runs. */
export const changeable = <S extends Schema>(schema: S, ...fixed: (keyof S)[]): S =>
  Object.fromEntries(
    Object.entries(schema).map(([name, parameter]) => [name, { ...parameter, changeable: !fixed.includes(name) }]),
  ) as unknown as S;

const show = (value: unknown): string =>
  typeof value === 'number' || typeof value === 'bigint'
    ? String(value)
    : JSON.stringify(value, (_, part: unknown) => (typeof part === 'bigint' ? Number(part) : part));

export function checkedValue<Value extends ParameterValue>(
  name: string,
  { check, expected }: Parameter<Value>,
  given: unknown,
): Value {
  const checked = check.safeParse(given);
  if (!checked.success) throw new InputError(`parameter ${name} must be ${expected}, not ${show(given)}`);
  return checked.data;
}

/**
 * The values in force, which are also declared on the bus. A bad value is an InputError, and an unknown name
 * a warning, unless the caller says that it knows it.
 */
export function readParameters<S extends Schema>(
  bus: Pick<Bus, 'parameterOverrides' | 'declareParameters' | 'log'>,
  schema: S,
  alsoKnown: readonly string[] = [],
): ParametersOf<S> {
  const known = [...Object.keys(schema), ...alsoKnown];
  for (const name of Object.keys(bus.parameterOverrides)) {
    if (known.includes(name) || NAMES_OF_ROS.test(name)) continue;
    const nearest = closest(name, [...known, 'use_sim_time']);
    bus.log.warn(`Unknown parameter ${name} has no effect. The nearest known one is ${nearest}.`);
  }
  const descriptors = Object.entries(schema).map(([name, parameter]) => {
    const { type, fallback, description, changeable = false } = parameter;
    const given = bus.parameterOverrides[name];
    return {
      name,
      type,
      description,
      changeable,
      value: given === undefined ? fallback : checkedValue(name, parameter, given),
    };
  });
  bus.declareParameters(descriptors);
  return Object.fromEntries(descriptors.map(({ name, value }) => [name, value])) as ParametersOf<S>;
}
