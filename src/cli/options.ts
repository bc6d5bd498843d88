// Options and value parsers that several commands share.
import { availableParallelism } from 'node:os';
import { InvalidArgumentError, Option } from 'commander';
import { parseDecimal } from '../formats/numbers.js';

const toNumber = (text: string): number => parseDecimal(text) ?? NaN;

export const wholeNumber =
  (min: number, max: number) =>
  (text: string): number => {
    const value = toNumber(text);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };

export const numberFrom =
  (min: number, max: number, what = `a number from ${min} to ${max}`) =>
  (text: string): number => {
    const value = toNumber(text);
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be ${what}.`);
  };

/** An unset shell variable gives an empty path, which must not pass for the current folder or for no file. */
export function filePath(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must be a path.');
  return text;
}

const ANGLES = ['roll', 'pitch', 'yaw'];
/** A full turn, rounded up. An angle past it was typed in degrees. */
const MAX_RADIANS = 6.3;

/** Parses one number for each name in one of the `forms`, such as 'x,y,yaw'. */
export const numbersLike =
  (...forms: string[]) =>
  (text: string): number[] => {
    const values = text.split(',').map(toNumber);
    const names = forms.map((form) => form.split(',')).find(({ length }) => length === values.length);
    if (!names || !values.every(Number.isFinite))
      throw new InvalidArgumentError(`It must be the numbers ${forms.join(' or ')}, in metres and radians.`);
    const inDegrees = names.find((name, i) => ANGLES.includes(name) && Math.abs(values[i]) > MAX_RADIANS);
    if (inDegrees) throw new InvalidArgumentError(`The ${inDegrees} is over a full turn: it must be in radians.`);
    return values;
  };

export const mapOption = (): Option =>
  new Option('--map <map>', 'a map_server YAML, a PCD, PLY, LAS or LAZ file, or a folder of tiles')
    .argParser(filePath)
    .makeOptionMandatory();

export const worldOption = (): Option =>
  new Option('--world <file>', 'an SDF world, a mesh (DAE, STL, OBJ, glTF) or a map_server YAML file')
    .argParser(filePath)
    .makeOptionMandatory();

export const threadsOption = (): Option =>
  new Option('--threads <n>', 'threads for a search in a point map')
    .argParser(wholeNumber(1, 256))
    .default(availableParallelism(), 'all cores');

export const scanTopicOption = (): Option =>
  new Option('--scan-topic <topic>', "a LiDAR's topic; repeat it for more (default: every LiDAR, each once)").argParser(
    (topic: string, earlier: string[] = []) => [...earlier, topic],
  );

export const mcapOption = (): Option =>
  new Option('--mcap', 'also write replay.mcap, with the map, poses, tf and scans, for Foxglove or RViz');

/** Text for `addHelpText('after', ...)`. */
export const examples = (...commands: string[]): string =>
  `\nExample${commands.length > 1 ? 's' : ''}:\n${commands.map((command) => `  scanlock ${command}`).join('\n')}`;
