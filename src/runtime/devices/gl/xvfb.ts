import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { InputError } from '../../../errors.js';

const START_MILLISECONDS = 30_000;

// The shell ends the server when its input closes, as it does however this process ends, SIGKILL included.
// Only Linux's abstract socket is opened: no TCP port, and no file to leave behind or to take from another server.
const SCRIPT = `
Xvfb "$1" -displayfd 1 -screen 0 64x64x24 -nolisten tcp -nolisten unix -noreset &
server=$!
exec >&- 2>&-
read -r _
kill $server
wait`;

export interface Xvfb {
  /** The value for DISPLAY. */
  readonly display: string;
  stop(): Promise<void>;
}

/** Starts a private X server, which does not keep this process alive. */
export async function startXvfb(): Promise<Xvfb> {
  // Left to choose, Xvfb would take :0 from a server that has only a socket file, as in WSL and containers.
  const display = `:${randomInt(1000, 1_000_000)}`;
  // In its own session, so that Ctrl-C does not take the display away while this process is shutting down.
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'sh', display], { detached: true });
  const closed = once(shell, 'close');
  const stop = async (): Promise<void> => {
    shell.ref();
    shell.stdin.end();
    await closed;
  };
  let complaints = '';
  shell.stderr.on('data', (text: Buffer) => (complaints = (complaints + text.toString()).slice(-1000)));
  const ready = await new Promise<boolean>((resolve) => {
    shell.stdout.once('data', () => resolve(true)).once('end', () => resolve(false));
    setTimeout(resolve, START_MILLISECONDS, false).unref();
  });
  if (!ready) {
    await stop();
    const cause = complaints.replaceAll('(EE)', '').replace(/\s+/g, ' ').trim() || 'no answer';
    throw new InputError(`there is no display, and Xvfb (Debian's xvfb) did not start: ${cause}`);
  }
  for (const handle of [shell, shell.stdin, shell.stdout, shell.stderr]) (handle as Socket).unref();
  return { display, stop };
}
