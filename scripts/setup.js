// Installs and builds whatever is missing or stale. By itself it compiles nothing native and needs no system package.
//   --try-gl  also sets GL up, unless that was declined or has failed
//   --gl      sets GL up, or fails
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { say } from './setup/commands.js';
import { setUpGl } from './setup/gl.js';
import { buildIfStale, checkNode, installPackages, packagesAreCurrent } from './setup/project.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
try {
  checkNode();
  const { values: flags } = parseArgs({ options: { gl: { type: 'boolean' }, 'try-gl': { type: 'boolean' } } });
  if (!packagesAreCurrent()) installPackages();
  buildIfStale();
  if (flags.gl || flags['try-gl']) await setUpGl({ insist: flags.gl });
} catch (error) {
  say(error.message);
  process.exitCode = 1;
}
