import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { GUARD_PARAMETERS } from '../../dist/nodes/guard/guard-node.js';
import {
  LOCALIZER_PARAMETERS,
  readLocalizerParameters,
  settingsOf,
} from '../../dist/nodes/localizer/localizer-parameters.js';
import { SIMULATOR_PARAMETERS } from '../../dist/nodes/simulator/simulator-parameters.js';
import { ROOT } from '../support/environment.js';
import { keptLog } from '../support/node-rig.js';

function read(parameterOverrides) {
  const log = keptLog();
  let declared;
  const parameters = readLocalizerParameters({ parameterOverrides, log, declareParameters: (all) => (declared = all) });
  return { parameters, declared, lines: log.lines };
}

function parameterTable(schema) {
  const rows = Object.entries(schema).map(
    ([name, { fallback, expected, description }]) =>
      `| \`${name}\` | \`${JSON.stringify(fallback)}\` | ${expected} | ${description} |`,
  );
  return ['| Name | Default | Value | Meaning |', '| --- | --- | --- | --- |', ...rows].join('\n');
}

describe('parameters', () => {
  it('are declared with their type, description and value in force', () => {
    const { declared, lines } = read({ transform_tolerance: 2n, use_sim_time: true });
    const { type, value, description } = declared.find(({ name }) => name === 'transform_tolerance');
    assert.deepEqual([type, value, lines], ['double', 2, []]);
    assert.match(description, /Seconds/);
    assert.equal(declared.length, Object.keys(LOCALIZER_PARAMETERS).length);
  });

  it('mean the same when quoted, capitalized or slashed', () => {
    const clean = { laser_max_range: 30, tf_broadcast: false, base_frame_id: 'base', extra_scan_topics: ['rear'] };
    const typed = { laser_max_range: ' 3e1', tf_broadcast: 'False', base_frame_id: '/base', extra_scan_topics: 'rear' };
    assert.deepEqual(read(typed).parameters, read(clean).parameters);
  });

  const refusals = [
    [{ transform_tolerance: -1 }, /transform_tolerance must be a number of at least 0, not -1$/],
    [{ transform_tolerance: '' }, /transform_tolerance must be a number/],
    [{ transform_tolerance: null }, /transform_tolerance must be a number/],
    [{ 'initial_pose.x': '1,5' }, /initial_pose.x must be a number, not "1,5"/],
    [{ 'initial_pose.x': NaN }, /not NaN/],
    [{ initial_pose: [1, 2, 3, 4] }, /initial_pose must be .*\[x,y,yaw\] or \[x,y,z,roll,pitch,yaw\], not \[1,2,3,4\]/],
    [{ initial_pose: [] }, /initial_pose must be a list/],
    [{ initial_pose: [1, 2, 'north'] }, /initial_pose must be a list/],
    [{ initial_pose: 3 }, /initial_pose must be a list/],
    [{ search_threads: 1.5 }, /must be a whole number from 0 to 256/],
    [{ tf_broadcast: 'maybe' }, /must be true or false/],
    [{ search_backend: 'cuda' }, /one of auto, cpu, gpu/],
    [{ laser_min_range: 5, laser_max_range: 2 }, /laser_min_range must be below/],
    [{ odom_frame_id: '/map' }, /global_frame_id must differ/],
  ];
  for (const [overrides, message] of refusals) {
    it(`refuse ${Object.entries(overrides).join(' and ')}`, () =>
      assert.throws(() => read(overrides), { name: 'InputError', message }));
  }

  it('warn of an unknown name with the nearest known one', () => {
    assert.deepEqual(read({ base_frame: 'x' }).lines, [
      'warn: Unknown parameter base_frame has no effect. The nearest known one is base_frame_id.',
    ]);
  });

  it("take AMCL's, and say in one line which have no effect", () => {
    const names = `alpha1 alpha2 alpha3 alpha4 alpha5 beam_skip_distance beam_skip_error_threshold beam_skip_threshold
      do_beamskip lambda_short laser_likelihood_max_dist laser_model_type max_beams max_particles min_particles pf_err
      pf_z recovery_alpha_fast recovery_alpha_slow resample_interval robot_model_type sigma_hit update_min_a
      update_min_d z_hit z_max z_rand z_short`.split(/\s+/);
    const kept = { laser_max_range: 100, laser_min_range: -1, save_pose_rate: 0.5, scan_topic: 'scan' };
    const { parameters, lines } = read({ ...Object.fromEntries(names.map((name) => [name, 1])), ...kept });
    assert.deepEqual(lines, [`info: There is no particle filter, so these have no effect: ${names.join(', ')}.`]);
    assert.equal(settingsOf(parameters).maxRangeMetres, 100);
    assert.ok(settingsOf(parameters).minRangeMetres >= 0);
  });

  it('are listed in the manual as the schemas have them', async () => {
    const path = join(ROOT, 'docs/parameters.md');
    const page = readFileSync(path, 'utf8');
    const tables = [LOCALIZER_PARAMETERS, GUARD_PARAMETERS, SIMULATOR_PARAMETERS].map(parameterTable);
    const filled = page.replace(/^\| Name +\| Default.*(\n\|.*)*/gm, () => tables.shift());
    const current = await format(filled, { ...(await resolveConfig(path)), filepath: path });
    assert.deepEqual(tables, []);
    if (process.env.SCANLOCK_UPDATE_DOCS) writeFileSync(path, current);
    else assert.equal(page, current, 'Run this test with SCANLOCK_UPDATE_DOCS=1 to rewrite the tables.');
  });
});
