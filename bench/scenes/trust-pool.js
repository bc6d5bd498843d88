// Spreads runs over worker processes.
import { fork } from 'node:child_process';
import { idOf, isPlanar, scansOf } from './trust-plan.js';

/** Every run leaves WebAssembly memories that the collector is slow to free. */
const RUNS_PER_PROCESS = 50;
/** About how many 2D scans cost as much as one in 3D. */
const COST_OF_3D_SCAN = 15;

const costOf = (run) => scansOf(run) * (isPlanar(run.sensors) ? 1 : COST_OF_3D_SCAN);

function ask(worker, id) {
  return new Promise((resolve) => {
    const onExit = (code, signal) => resolve({ error: `Its process ended with ${signal ?? code}.`, log: [] });
    worker.once('exit', onExit).once('message', (outcome) => {
      worker.off('exit', onExit);
      resolve(outcome);
    });
    worker.send(id);
  });
}

/** Resolves with `{ run, tally or error, log }` for each run, in order. `onResult` gets each as it comes. */
export async function judgeRuns(runs, processCount, onResult) {
  // The dearest go first, so that the processes finish together.
  const queue = runs.toSorted((a, b) => costOf(a) - costOf(b));
  const results = new Map();
  const work = async () => {
    while (queue.length > 0) {
      const worker = fork(new URL('trust-worker.js', import.meta.url), { serialization: 'advanced' });
      for (let count = 0; count < RUNS_PER_PROCESS && queue.length > 0 && worker.connected; count++) {
        const run = queue.pop();
        results.set(run, { run, ...(await ask(worker, idOf(run))) });
        onResult(results.get(run));
      }
      if (worker.connected) worker.disconnect();
    }
  };
  await Promise.all(Array.from({ length: processCount }, work));
  return runs.map((run) => results.get(run));
}
