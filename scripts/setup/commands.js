import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

export const IN_CI = !['', '0', 'false'].includes(process.env.CI ?? '');

export const say = (message) => console.error(`scanlock setup: ${message}`);

export const readIfThere = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

/** Shows the command's output on stderr, and throws if it fails. */
export function run(command, args, env = {}) {
  const { status, signal, error } = spawnSync(command, args, {
    stdio: ['inherit', 2, 2],
    env: { ...process.env, ...env },
    // There npm is a batch file.
    shell: command === 'npm' && process.platform === 'win32',
  });
  if (status !== 0)
    throw new Error(`\`${command} ${args.join(' ')}\` failed (${error?.message ?? signal ?? `exit ${status}`})`);
}

export const quietly = (command, args) => spawnSync(command, args, { encoding: 'utf8' });
