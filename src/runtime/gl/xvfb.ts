import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { InputError } from '../../errors.js';

const START_MILLISECONDS = 30_000;

// The shell ends the server when its input closes, as it does however this process ends, SIGKILL included.
// Only Linux's abstract socket is opened: no TCP port, and no file to leave behind or to take from another server.
const SCRIPT = `
Xvfb -displayfd 1 -screen 0 64x64x24 -nolisten tcp -nolisten unix -noreset &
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
  // In its own session, so that Ctrl-C does not take the display away while this process is shutting down.
  const shell = spawn('/bin/sh', ['-c', SCRIPT], { detached: true });
  const closed = once(shell, 'close');
  const stop = async (): Promise<void> => {
    shell.ref();
    shell.stdin.end();
    await closed;
  };
  let complaints = '';
  shell.stderr.on('data', (text: Buffer) => (complaints = (complaints + text.toString()).slice(-1000)));
  const number = await new Promise<string>((resolve) => {
    shell.stdout.once('data', (text: Buffer) => resolve(text.toString().trim())).once('end', () => resolve(''));
    setTimeout(resolve, START_MILLISECONDS, '').unref();
  });
  if (number === '') {
    await stop();
    const cause = complaints.replaceAll('(EE)', '').replace(/\s+/g, ' ').trim() || 'no answer';
    throw new InputError(`there is no display, and Xvfb (Debian's xvfb) did not start: ${cause}`);
  }
  for (const handle of [shell, shell.stdin, shell.stdout, shell.stderr]) (handle as Socket).unref();
  return { display: `:${number}`, stop };
}
