import assert from 'node:assert/strict';
import fc from 'fast-check';
import { toSeconds } from '../../../dist/formats/messages.js';
import { DEFAULT_QOS } from '../../../dist/nodes/bus.js';
import { GuardNode } from '../../../dist/nodes/guard/guard-node.js';
import { LocalNetwork } from '../../../dist/runtime/local-bus.js';
import { seeded } from '../../support/environment.js';
import { header } from '../../support/flat-robot.js';
import { keptLog } from '../../support/node-rig.js';

const TWIST = { linear: { x: 0.8, y: 0.2, z: 0 }, angular: { x: 0, y: 0, z: -1 } };

function start(type = 'geometry_msgs/msg/Twist') {
  const network = new LocalNetwork(10);
  const log = keptLog();
  const robot = network.createBus({ name: 'robot', log });
  const heard = [];
  robot.subscribe('cmd_vel', type, DEFAULT_QOS, (command) =>
    heard.push({ at: network.now, ...command, ...command.twist }),
  );
  const commands = robot.publisher('cmd_vel_in', type, DEFAULT_QOS);
  const states = robot.publisher('localizer/state', 'std_msgs/msg/String', DEFAULT_QOS);
  const guard = new GuardNode(network.createBus({ name: 'guard', log }), () => network.now);
  guard.activate();
  /** A tenth of a second, at whose end come a state, unless it is null, and a command, if there is one. */
  const step = (state, command) => {
    network.advanceTo(network.now + 0.1);
    if (state !== null) states.publish({ data: state });
    if (command) commands.publish(command);
  };
  return { network, guard, heard, step, log };
}

const speedsOf = ({ linear, angular }) => [linear.x, linear.y, angular.z];

describe('the guard', () => {
  it('passes commands while tracking, halves them while degraded, and else sends only stops', () => {
    const state = fc.constantFrom('tracking', 'degraded', 'searching', 'nonsense');
    const property = fc.property(fc.array(state, { minLength: 1 }), (states) => {
      const { heard, step } = start();
      for (const name of states) {
        step(name, TWIST);
        assert.deepEqual(
          speedsOf(heard.at(-1)),
          { tracking: [0.8, 0.2, -1], degraded: [0.4, 0.1, -0.5] }[name] ?? [0, 0, 0],
        );
      }
    });
    fc.assert(property, seeded(30));
  });

  it('lets nothing through before it has heard the localizer', () => {
    const { heard, step } = start();
    step(null, TWIST);
    assert.deepEqual(heard.map(speedsOf), [[0, 0, 0]]);
  });

  for (const [cause, state, seconds] of [
    ['lost', 'searching', 0.101],
    ['silent', null, 0.401],
  ]) {
    it(`stops a robot that gets no more commands when the localizer is ${cause}, and then leaves the topic alone`, () => {
      const { network, heard, step, log } = start();
      step('tracking', TWIST);
      const from = network.now;
      for (let i = 0; i < 40; i++) step(state);
      assert.deepEqual([...new Set(heard.slice(1).map(speedsOf).flat())], [0]);
      assert.ok(heard[1].at - from < seconds && heard.at(-1).at - from < 1.5);
      assert.equal(log.lines.length, 1);
    });
  }

  it('follows stamped commands, and stamps its stops afresh', () => {
    const { network, heard, step } = start('geometry_msgs/msg/TwistStamped');
    step('tracking');
    step('tracking', { header: header(3, 'base_link'), twist: TWIST });
    step('searching');
    assert.deepEqual(heard.map(speedsOf), [
      [0.8, 0.2, -1],
      [0, 0, 0],
    ]);
    assert.deepEqual(
      heard.map((command) => toSeconds(command.header.stamp).toFixed(3)),
      ['3.000', network.now.toFixed(3)],
    );
  });

  it('stops the robot when it is shut down', async () => {
    const { guard, heard, step } = start();
    step('tracking', TWIST);
    await guard.close();
    assert.deepEqual(speedsOf(heard.at(-1)), [0, 0, 0]);
  });
});
