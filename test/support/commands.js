// Runs `replay` and `locate` as a user does, and reads back what they give.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { metresBetween } from '../../dist/geometry/pose.js';
import { scanlock, scratchFolder } from './environment.js';

function readPoses(folder) {
  const [names, ...lines] = readFileSync(join(folder, 'poses.csv'), 'utf8').trimEnd().split('\n');
  assert.match(names, /^stamp,state,confidence,x,y,z,qx,qy,qz,qw,ms(,frame)?$/);
  return lines.map((line) => {
    const cells = line.split(',');
    assert.equal(cells.length, names.split(',').length);
    const [stamp, , confidence, x, y, z, qx, qy, qz, qw, ms] = cells.map(Number);
    const pose = cells[3] === '' ? undefined : { position: [x, y, z], orientation: [qx, qy, qz, qw] };
    return { stamp, state: cells[1], confidence, pose, ms };
  });
}

/** Each row of a folder's poses.csv against the true pose with its stamp. */
export function judgeRun(folder, truths) {
  const byStamp = new Map(truths.map(({ stamp, pose }) => [stamp.toFixed(4), pose]));
  return readPoses(folder).map(({ stamp, confidence, pose }) => {
    const truth = byStamp.get(stamp.toFixed(4));
    assert.ok(truth, `there is a true pose at ${stamp}`);
    return { stamp, trusted: confidence >= 60, metresOff: pose ? metresBetween(pose, truth) : Infinity };
  });
}

export function replay(bag, map, flags = [], options = {}) {
  const out = join(scratchFolder(), 'out');
  const { status, stdout, stderr } = scanlock(['replay', bag, '--map', map, '--out', out, ...flags], options);
  assert.equal(status, 0, stderr);
  return {
    out,
    stdout,
    stderr,
    rows: readPoses(out),
    health: JSON.parse(readFileSync(join(out, 'metrics.json'), 'utf8')).health,
  };
}

export function locate(inputs, map, flags = []) {
  const { status, stdout, stderr } = scanlock(['locate', ...inputs, '--map', map, '--json', ...flags]);
  assert.equal(status, 0, stderr);
  const rows = stdout.trimEnd().split('\n');
  return rows.map((line) => JSON.parse(line)).map((row) => ({ ...row, pose: row.position ? row : undefined }));
}

/** That the command fails with one line, which matches. */
export function assertRefused(args, message) {
  const { status, stderr } = scanlock(args);
  assert.equal(status, 1, stderr);
  assert.equal(stderr.trimEnd().split('\n').length, 1, stderr);
  assert.match(stderr, message);
}
