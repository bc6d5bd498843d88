// Installs and builds whatever is missing or stale. `--gl` tries GL again after it was declined or failed.
import { fileURLToPath } from 'node:url';
import { say } from './setup/commands.js';
import { setUpGl } from './setup/gl.js';
import { buildIfStale, checkNode, installPackages, packagesAreCurrent } from './setup/project.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
try {
  checkNode();
  if (!packagesAreCurrent()) installPackages();
  buildIfStale();
  await setUpGl({ insist: process.argv.includes('--gl') });
} catch (error) {
  say(error.message);
  process.exitCode = 1;
}
