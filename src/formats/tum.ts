// Trajectories in the TUM RGB-D benchmark's form: a line of `stamp x y z qx qy qz qw` for each pose.
import { InputError } from '../errors.js';
import { normalize, type StampedPose } from '../geometry/pose.js';
import { naming, quote, readText } from './files.js';
import { parseDecimal } from './numbers.js';

const COLUMNS = 'stamp x y z qx qy qz qw';
/** A spreadsheet's #VALUE!, #NAME? or #N/A is a bad value, and must not hide its row. */
const COMMENT = /#(?!(?:VALUE|REF|NUM|NULL|DIV\/0)!|NAME\?|N\/A)/;
/** Wide enough for quaternions typed to one decimal. */
const UNIT_TOLERANCE = 0.1;
/** The year 5138: later stamps are in some smaller unit. */
const LATEST_SECONDS = 1e11;

/** The poses in order of time. */
export async function readTum(path: string): Promise<StampedPose[]> {
  return (await readTumInto(path, (poses) => [...poses])).sort((a, b) => a.stamp - b.stamp);
}

/** Hands over the poses one by one, in the file's order. As objects, those of a long file don't fit the heap. */
export async function readTumInto<Kept>(path: string, keep: (poses: Iterable<StampedPose>) => Kept): Promise<Kept> {
  const text = await readText(path);
  return naming(path, () => keep(parseTum(text)));
}

function* parseTum(text: string): Generator<StampedPose> {
  let [lineNumber, hasPose] = [0, false];
  let order = [0, 1, 2, 3, 4, 5, 6, 7];
  for (const [, line] of text.matchAll(/([^\r\n]*)(?:\r\n|\r|\n|$)/g)) {
    lineNumber++;
    const fields = fieldsOf(line.split(COMMENT)[0]);
    // Titles and column names come before the first pose, as comments or not.
    if (
      !hasPose &&
      !/^[+-]?\.?\d/.test(fields[0]) &&
      fields.filter((field) => parseDecimal(field) !== undefined).length < 4
    ) {
      order = orderNamedBy(fieldsOf(line.replace(/^\s*#/, ''))) ?? order;
    } else if (fields.length > 0) {
      hasPose = true;
      yield parsePose(fields, order, `line ${lineNumber}`);
    }
  }
  if (!hasPose) throw new InputError(`holds no poses: a TUM file has lines of "${COLUMNS}"`);
}

/** Where something else separates the fields, a comma can only be a decimal comma. */
function fieldsOf(line: string): string[] {
  const bare = line.replaceAll('"', '').trim();
  const spaced = bare.split(/[\s;|]+/).filter(Boolean);
  if (spaced.length >= 8 && !/(^|\s),|,(\s|$)/.test(bare)) return spaced.map((field) => field.replace(',', '.'));
  return bare.split(/[\s;|,]+/).filter(Boolean);
}

/** Where each of COLUMNS is, if `names` names them all. Some tools put qw first. */
function orderNamedBy(names: string[]): number[] | undefined {
  const patterns = [/^(t|ts|time.*|stamp.*)$/i, ...['x', 'y', 'z'].map((axis) => new RegExp(`^[tp]?_?${axis}$`, 'i'))];
  patterns.push(...['x', 'y', 'z', 'w'].map((axis) => new RegExp(`^q_?${axis}$`, 'i')));
  const order = patterns.map((pattern) => names.findIndex((name) => pattern.test(name)));
  return names.length === 8 && !order.includes(-1) ? order : undefined;
}

function parsePose(fields: string[], order: number[], where: string): StampedPose {
  if (fields.length !== 8) throw new InputError(`${where} has ${fields.length} values, not the 8 of "${COLUMNS}"`);
  const [stamp, x, y, z, qx, qy, qz, qw] = order.map((column) => {
    const value = parseDecimal(fields[column]);
    if (value === undefined) throw new InputError(`${where}: ${quote(fields[column])} is not a number`);
    return value;
  });
  if (stamp > LATEST_SECONDS) throw new InputError(`${where}: the stamp ${fields[order[0]]} is not in seconds`);
  const length = Math.hypot(qx, qy, qz, qw);
  if (Math.abs(length - 1) > UNIT_TOLERANCE) {
    throw new InputError(`${where}: "qx qy qz qw" has length ${length.toPrecision(3)}, so it is not a rotation`);
  }
  return { stamp, pose: { position: [x, y, z], orientation: normalize([qx, qy, qz, qw]) } };
}

/** Without the line's end. */
export function tumLine({ stamp, pose }: StampedPose): string {
  const position = pose.position.map((metres) => metres.toFixed(6));
  return [stamp.toFixed(6), ...position, ...pose.orientation.map((part) => part.toFixed(9))].join(' ');
}
