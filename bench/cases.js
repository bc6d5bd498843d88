// The public cases as their scorer judges them, and what a run costs in memory and start-up time.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { dataOrSkip, printTable, quantile } from './support.js';

const COMMAND = 'dist/cli/main.js';
const RUNS = ['run', 'upside-down', 'kidnap'];
const REPORT_PEAK = `data:text/javascript,process.on('exit',()=>console.log(process.resourceUsage().maxRSS))`;

const columns = (score) => ({
  'right (%)': score.rightPercent,
  'trusted (%)': score.trustedPercent,
  'trusted but wrong': score.trustedButWrong,
  'median error (cm)': score.medianCm,
});

async function printScores(cases) {
  const scorerPath = join(cases, '..', '..', 'tools', 'score.mjs');
  if (!existsSync(scorerPath)) return console.log(`Skipped the scores: there is no scorer at ${scorerPath}.\n`);
  const scorer = await import(pathToFileURL(scorerPath));
  const having = (bag) => readdirSync(cases).filter((name) => existsSync(join(cases, name, `${bag}.mcap`)));
  printTable(
    '`locate`, one thread',
    having('queries').map((name) => ({ case: name, ...columns(scorer.locate(join(cases, name))) })),
  );
  const replayed = (name, run) => {
    const score = scorer.replay(join(cases, name), run);
    return { case: name, bag: run, ...columns(score), 'first fix (s)': score.firstFixSeconds };
  };
  printTable(
    '`replay` from a cold start, one thread',
    RUNS.flatMap((run) => having(run).map((name) => replayed(name, run))),
  );
}

async function secondsToFirstPose(intel) {
  const startedMs = performance.now();
  const child = spawn(process.execPath, [
    COMMAND,
    'locate',
    join(intel, 'queries.mcap'),
    '--map',
    join(intel, 'map.yaml'),
  ]);
  const closed = once(child, 'close');
  const printed = await Promise.race([once(child.stdout, 'data').then(() => true), closed.then(() => false)]);
  if (!printed) throw new Error('scanlock locate printed no pose');
  const seconds = (performance.now() - startedMs) / 1000;
  child.kill();
  await closed;
  return seconds;
}

function measureRun(intel) {
  const out = mkdtempSync(join(tmpdir(), 'scanlock-bench-'));
  const args = ['replay', join(intel, 'run.mcap'), '--map', join(intel, 'map.yaml'), '--out', out];
  const startedMs = performance.now();
  const run = spawnSync(process.execPath, ['--import', REPORT_PEAK, COMMAND, ...args], { encoding: 'utf8' });
  const seconds = (performance.now() - startedMs) / 1000;
  rmSync(out, { recursive: true });
  if (run.status !== 0) throw new Error(run.stderr);
  return { seconds, megabytes: Number(run.stdout) / 1024 };
}

const cases = dataOrSkip('the public cases', 'cases');
if (cases) {
  await printScores(cases);
  const intel = join(cases, 'intel');
  const starts = [];
  while (starts.length < 5) starts.push(await secondsToFirstPose(intel));
  const { seconds, megabytes } = measureRun(intel);
  printTable('The whole process, on intel', [
    { measure: '`locate`: start to first pose, median of 5 (s)', value: quantile(starts, 0.5) },
    { measure: '`replay` of the 45-minute run (s)', value: seconds },
    { measure: '`replay` of the 45-minute run: peak memory (MB)', value: megabytes },
  ]);
}
