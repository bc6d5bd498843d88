import assert from 'node:assert/strict';
import { DEFAULT_QOS, LATCHED_QOS, SENSOR_QOS } from '../../dist/nodes/bus.js';
import { SteadyClock } from '../../dist/nodes/localizer/steady-clock.js';
import { LocalNetwork } from '../../dist/runtime/local-bus.js';
import { assertClose } from '../support/assertions.js';

const TEXT = 'std_msgs/msg/String';

describe('the in-process bus', () => {
  let network, a, b, heard;
  beforeEach(() => {
    network = new LocalNetwork();
    [a, b] = ['a', 'b'].map((name) => network.createBus({ name, namespace: 'r1', log: console }));
    heard = [];
  });
  const listen = (topic, qos = DEFAULT_QOS) => b.subscribe(topic, TEXT, qos, ({ data }) => heard.push(data));

  it('resolves relative, private and absolute names', () => {
    ['/r1/x', 'a/y', '/z'].forEach((topic) => listen(topic));
    for (const topic of ['x', '~/y', '/z', '/x']) a.publisher(topic, TEXT, DEFAULT_QOS).publish({ data: topic });
    assert.deepEqual(heard, ['x', '~/y', '/z']);
  });

  it('gives a late reader the last latched message, and nothing once it has closed', () => {
    const publisher = a.publisher('x', TEXT, LATCHED_QOS);
    for (const data of ['old', 'new']) publisher.publish({ data });
    assert.equal(publisher.hasSubscribers(), false);
    listen('x', LATCHED_QOS).close();
    publisher.publish({ data: 'later' });
    assert.deepEqual(heard, ['new']);
  });

  it('keeps apart ends whose QoS do not match, and says why', () => {
    const subscription = listen('x');
    a.publisher('x', TEXT, SENSOR_QOS).publish({ data: 'lost' });
    assert.deepEqual([heard, subscription.mismatches()], [[], ['/r1/a publishes best effort, not reliable']]);
  });

  it('delivers what a callback publishes after it has returned', () => {
    listen('x');
    const publisher = a.publisher('x', TEXT, DEFAULT_QOS);
    a.timer(1, () => [publisher.publish({ data: 'message' }), heard.push('tick')]);
    network.advanceTo(1);
    assert.deepEqual(heard, ['tick', 'message']);
  });

  it('fires timers in order at their own times, and not across a jump', () => {
    for (const period of [0.2, 0.3]) a.timer(period, () => heard.push(a.now()));
    network.advanceTo(0.5);
    network.jumpTo(100);
    network.advanceTo(100.25);
    assertClose(heard, [0.2, 0.3, 0.4, 100.2], 1e-9);
  });
});

describe('the steady clock', () => {
  it('goes on when the clock stops, and ignores its first reading and its jumps back', () => {
    let reading = 0;
    const steady = new SteadyClock({ now: () => reading });
    const seconds = [1.7e9, 1.7e9 + 0.5, 1.7e9 + 0.5, 1.7e9 + 0.5, 1.7e9 + 1, 5, 5.25].map((next) => {
      reading = next;
      steady.tick(0.1);
      return steady.now();
    });
    assertClose(seconds, [0, 0.5, 0.6, 0.7, 1, 1, 1.25], 1e-6);
  });
});
