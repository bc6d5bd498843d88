import assert from 'node:assert/strict';
import { toSeconds } from '../../../dist/formats/messages.js';
import { LocalNetwork } from '../../../dist/runtime/local-bus.js';
import { assertClose, refused } from '../../support/assertions.js';
import { saved } from '../../support/environment.js';
import { planarOf, poseMessage, rangeAt, startSimulator, twist } from '../../support/simulator-rig.js';
import { model, sdf, visual } from '../../support/worlds.js';

const TWIST = 'geometry_msgs/msg/Twist';
const OK = { result: 1, error_message: '' };
const CRATE = sdf(model('crate', '', visual('<box/>', '<pose>0 0 0.5 0 0 0</pose><laser_retro>7</laser_retro>')));
const at = (x, y, frame_id = '') => ({ header: { frame_id }, pose: poseMessage(x, y) });
const spawning = (more) => ({
  name: '',
  allow_renaming: false,
  uri: '',
  resource_string: CRATE,
  initial_pose: at(2, 0),
  ...more,
});
const ANY = { filter: '', categories: [], tags: { tags: [] }, bounds: { type: 0 } };

async function start(topics, parameters, options) {
  const rig = await startSimulator(topics, { cmd_vel_timeout: 100, ...parameters }, options);
  const call = (name, request) => rig.network.call(`/${name}`, request);
  return {
    ...rig,
    call,
    code: async (...args) => (await call(...args)).result.result,
    now: () => toSeconds(rig.heard['/clock'].at(-1).clock),
    ahead: () => (rig.run(0.2), rangeAt(rig.heard.scan.at(-1), 0)),
  };
}

describe("the simulator's obstacles", () => {
  it('are seen where they are spawned and moved to, until they are deleted', async () => {
    const { call, ahead, heard } = await start(['scan']);
    assert.deepEqual(await call('spawn_entity', spawning()), { entity_name: 'crate', result: OK });
    assertClose(ahead(), 1.5, 1e-4);
    assert.equal(heard.scan.at(-1).intensities[400], 7);
    await call('set_entity_state', { entity: 'crate', state: { ...at(1, 0, 'crate'), twist: twist(0) } });
    assertClose(ahead(), 2.5, 1e-4);
    assert.deepEqual((await call('get_entities', { filters: ANY })).entities, ['robot', 'crate']);
    await call('delete_entity', { entity: 'crate' });
    assertClose(ahead(), 5, 1e-4);
  });

  it('drift at the velocity that they are given', async () => {
    const { call, run, ahead } = await start(['scan']);
    await call('spawn_entity', spawning());
    const state = { ...at(9, 9), twist: twist(0.5) };
    await call('set_entity_state', { entity: 'crate', state, set_pose: false, set_twist: true });
    run(1.8);
    assertClose(ahead(), 1.5 + 0.5 * 1.95, 1e-3);
    assertClose(planarOf((await call('get_entity_state', { entity: 'crate' })).state).x, 3, 1e-9);
  });

  it('stop a robot, unless it fits under them, and let go of one that they land on', async () => {
    const { call, run, send, truth } = await start(['ground_truth']);
    const move = (x, z) => {
      const state = { ...at(x, 0), twist: twist(0) };
      state.pose.position.z = z;
      return call('set_entity_state', { entity: 'crate', state });
    };
    await call('spawn_entity', spawning());
    send('cmd_vel', TWIST, twist(1));
    run(6);
    assertClose(truth().position[0], 1.285, 0.015);
    await move(0.7, 0);
    run(1);
    assert.ok(truth().position[0] > 1.6);
    await move(3.5, 0.5);
    run(3);
    assert.ok(truth().position[0] > 4.5);
  });

  it('come from files and URDFs too, in the layout of either major version', async () => {
    const { call, ahead } = await start(['scan']);
    const uri = `file://${saved({ 'crate.sdf': CRATE })}`;
    await call('spawn_entity', { name: 'a', entity_resource: { uri, resource_string: '' }, initial_pose: at(3, 0) });
    assertClose(ahead(), 2.5, 1e-4);
    const link = '<link name="l"><visual><geometry><cylinder radius="0.2" length="2"/></geometry></visual></link>';
    await call('spawn_entity', spawning({ resource_string: `<robot name="post">${link}</robot>` }));
    assertClose(ahead(), 1.8, 1e-3);
  });

  it("are refused with the standard's codes", async () => {
    const { call, code } = await start([]);
    await call('spawn_entity', spawning());
    assert.equal((await call('spawn_entity', spawning({ allow_renaming: true }))).entity_name, 'crate_1');
    const wrongs = [
      {},
      { resource_string: '' },
      { resource_string: '<sdf' },
      { uri: 'model://none' },
      { initial_pose: at(NaN, 0) },
      { initial_pose: at(0, 0, 'odom') },
    ];
    const codes = [];
    for (const wrong of wrongs) codes.push(await code('spawn_entity', spawning(wrong)));
    assert.deepEqual(codes, [101, 104, 106, 107, 109, 109]);
    assert.equal(await code('delete_entity', { entity: 'none' }), 2);
    assert.equal(await code('delete_entity', { entity: 'robot' }), 4);
    assert.equal(await code('set_entity_state', { entity: 'robot', state: { ...at(2.5, 0), twist: twist(0) } }), 101);
    assert.equal(await code('get_entities', { filters: { ...ANY, filter: '(' } }), 4);
  });

  it('follow markers, which need no simulation_interfaces', async () => {
    const { send, ahead, warnings } = await start(['scan']);
    const mark = (more) => {
      const marker = { ...at(2, 0, 'map'), ns: '', id: 1, type: 1, action: 0, scale: { x: 1, y: 2, z: 2 }, ...more };
      send('simulator/obstacles', 'visualization_msgs/msg/Marker', marker);
      return ahead();
    };
    const ranges = [{}, at(3, 0), { type: 3 }, { action: 2 }, { type: 2 }, { action: 3 }, { type: 9 }].map(mark);
    assertClose(ranges, [1.5, 2.5, 1.5, 5, 2 - 0.5 * Math.sqrt(1 - 0.3 ** 2), 5, 5], 2e-3);
    assert.match(warnings.join(), /CUBE, SPHERE or CYLINDER/);
  });
});

describe("the simulator's time", () => {
  it('stands while paused, but for the steps that are asked for', async () => {
    const { call, code, run, now, heard } = await start(['/clock', 'imu']);
    run(0.5);
    assert.equal(await code('step_simulation', { steps: 1n }), 4);
    assert.equal(await code('set_simulation_state', { state: { state: 2 } }), 1);
    assert.equal(await code('set_simulation_state', { state: { state: 2 } }), 101);
    run(3);
    assert.deepEqual([now(), heard.imu.length], [1.5, 51]);
    await call('step_simulation', { steps: 24n });
    assert.deepEqual(await call('simulator/step'), { success: true, message: '' });
    assert.deepEqual([now(), heard.imu.length], [1.75, 76]);
    assert.equal(await code('step_simulation', { steps: 2n ** 60n }), 4);
    await call('simulator/resume');
    run(0.25);
    assert.equal(now(), 2);
  });

  it('passes at the real-time factor, which can be set as it runs', async () => {
    const { network, run, now } = await start(['/clock'], { real_time_factor: 7.5 });
    run(1);
    assertClose(now(), 8.5, 1e-9);
    await network.setParameters('/simulator', { real_time_factor: 0.02 });
    run(10);
    assertClose(now(), 8.7, 1e-9);
    await assert.rejects(network.setParameters('/simulator', { real_time_factor: -1 }), /from 0 to 1000/);
  });

  it('loses no reading on a machine that is too slow for the factor, or with none', async () => {
    for (const real_time_factor of [0, 100]) {
      let seconds = 0;
      const { run, now, heard } = await start(
        ['/clock', 'scan'],
        { real_time_factor },
        { stopwatch: () => (seconds += 0.003) },
      );
      run(0.5);
      assertClose(now(), 4, 0.1);
      assert.equal(heard.scan.length, Math.floor((now() - 1) * 10 + 1e-6));
    }
  });

  it('gives the same run when stepped, paced or reset, and another from another seed', async () => {
    const topics = ['a', 'b'].flatMap((name) =>
      ['scan', 'imu', 'odom', 'ground_truth'].map((topic) => `${name}/${topic}`),
    );
    const fleet = { robots: ['a', 'b'], 'b.start': [-1, 0, 0], 'b.route': 'tour', noise: true, paused: true };
    const play = async ({ call, send, heard }, pass) => {
      await call('spawn_entity', spawning());
      send('a/cmd_vel', TWIST, twist(1, 0.2));
      await pass(200);
      await call('set_entity_state', { entity: 'crate', state: { ...at(2, 2), twist: twist(-0.3, 1) } });
      await pass(100);
      return topics.map((topic) => heard[topic].splice(0));
    };
    const stepped = (rig, size) => async (steps) => {
      for (let done = 0; done < steps; done += size) await rig.call('step_simulation', { steps: size });
    };
    const [first, paced, other] = [
      await start(topics, fleet),
      await start(topics, { ...fleet, paused: false, real_time_factor: 2.5 }),
      await start(topics, { ...fleet, seed: 2 }),
    ];
    const expected = await play(first, stepped(first, 100));
    assert.equal(expected[0].length, 30);
    await first.call('reset_simulation', { scope: 0 });
    assert.deepEqual(await play(first, stepped(first, 1)), expected);
    assert.deepEqual(await play(paced, (steps) => paced.run(steps / 250)), expected);
    assert.notDeepEqual((await play(other, stepped(other, 100)))[0], expected[0]);
  });

  it('resets only the scope that is asked for', async () => {
    const { call, run, send, now, truth } = await start(['/clock', 'ground_truth']);
    const names = async () => (await call('get_entities', { filters: ANY })).entities;
    await call('spawn_entity', spawning());
    send('cmd_vel', TWIST, twist(-0.5));
    run(2);
    assertClose((await call('get_entity_state', { entity: 'robot' })).state.twist.linear.x, -0.5, 1e-6);
    await call('reset_simulation', { scope: 2 });
    run(1);
    assertClose([now(), truth().position[0], (await names()).length], [4.01, 0, 2], 1e-9);
    await call('reset_simulation', { scope: 5 });
    assertClose([now(), (await names()).length], [1, 1], 1e-9);
    await call('set_simulation_state', { state: { state: 0 } });
    assert.equal((await call('get_simulation_state')).state.state, 0);
  });

  it("is not its own to control on another's clock", async () => {
    const { call } = await start([], { publish_clock: false }, { network: new LocalNetwork(50) });
    assert.match((await call('simulator/pause')).message, /publish_clock/);
    assert.ok((await call('simulator/reset')).success);
    await refused(start([], { publish_clock: false, real_time_factor: 2 }), /publish_clock/);
  });
});
