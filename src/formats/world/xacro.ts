// Xacro is a language with Python in it, so only ROS's own `xacro` can expand it.
import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { InputError } from '../../errors.js';
import { MAX_TEXT_BYTES } from '../limits.js';

const TIME_LIMIT_SECONDS = 60;

export const withoutXacroEnding = (path: string): string => path.replace(/\.xacro$/i, '');

/** Whatever the file's name: TurtleBot 3's `.urdf` files hold xacro. `xml` has no comments. */
export const usesXacro = (xml: string): boolean =>
  /<xacro:/.test(xml) || (xml.includes('xmlns:xacro') && /\$\{|\$\((arg|env|optenv|eval) /.test(xml));

const shellWord = (word: string): string => (/^[\w./:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Each of `args` is `name:=value`. */
export async function expandXacro(path: string, args: readonly string[]): Promise<string> {
  const odd = args.find((arg) => !/^\w+:=/.test(arg));
  if (odd !== undefined) throw new InputError(`${path}: an argument for xacro must be name:=value, not "${odd}"`);
  try {
    const limits = { maxBuffer: MAX_TEXT_BYTES, timeout: 1000 * TIME_LIMIT_SECONDS };
    return (await promisify(execFile)('xacro', [resolve(path), ...args], limits)).stdout;
  } catch (error) {
    const { code, killed, stderr = '' } = error as { code?: unknown; killed?: boolean; stderr?: string };
    if (code === 'ENOENT') {
      const plain = withoutXacroEnding(path).replace(/(\.\w+)?$/, (ending) => `.expanded${ending || '.xml'}`);
      const command = `xacro ${[path, ...args].map(shellWord).join(' ')} > ${shellWord(plain)}`;
      throw new InputError(
        `${path}: needs xacro, which is not on PATH. Source ROS 2, or give the result of: ${command}`,
      );
    }
    const cause = killed ? `it passed the limit of ${TIME_LIMIT_SECONDS} s, or of a file's size` : stderr.trim();
    throw new InputError(`${path}: xacro could not expand it: ${cause.replace(/\s+/g, ' ').slice(-600)}`);
  }
}
