#!/usr/bin/env node
import { constants } from 'node:os';
import { Command } from 'commander';
import { InputError } from '../errors.js';
import { require } from '../formats/commonjs.js';
import { causeOf } from '../formats/files.js';

const COMMANDS = ['demo', 'replay', 'locate', 'simulate', 'map', 'doctor'];

const { version } = require('../../package.json') as { version: string };
const program = new Command('scanlock')
  .description('Finds a robot on a known map, and simulates its LiDAR.')
  .version(version);

// Loading only the command that runs keeps start-up short.
const asked = COMMANDS.filter((name) => name === process.argv[2]);
for (const name of asked.length > 0 ? asked : COMMANDS) {
  const { command } = (await import(`./${name}.js`)) as { command: Command };
  program.addCommand(command);
}

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  console.error(`scanlock: the standard output cannot be written: ${causeOf(error)}`);
  process.exit(1);
});

// The results are still wanted when nobody reads the messages.
process.stderr.on('error', () => {});

// Exiting, unlike being killed, removes temporary and half-written files.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
  process.once(signal, () => process.exit(128 + constants.signals[signal]));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(`scanlock: ${error.message}`);
  process.exitCode = 1;
}
