import assert from 'node:assert/strict';
import { InputError } from '../../dist/errors.js';
import { WorkerLink } from '../../dist/runtime/worker-link.js';
import { keptLog } from '../support/node-rig.js';

describe('a link to a worker', () => {
  let link, log;
  beforeEach(() => (link = new WorkerLink(new URL('../support/rpc-worker.js', import.meta.url), (log = keptLog()))));
  afterEach(() => link.close());

  it('answers calls one at a time, each after its log lines', async () => {
    assert.deepEqual(await Promise.all([link.call('echo', 'slow', 50), link.call('echo', 'fast')]), ['slow', 'fast']);
    assert.deepEqual(log.lines, ['warn: slow', 'warn: fast']);
  });

  it('tells bad input from other errors, and goes on after either', async () => {
    await assert.rejects(link.call('refuse'), (error) => error instanceof InputError && error.message === 'bad map');
    await assert.rejects(link.call('fail'), { name: 'Error', message: 'a bug' });
    await assert.rejects(link.call('uncloneable'), /could not be cloned/);
    assert.equal(await link.call('echo', 'alive'), 'alive');
  });

  it('fails open and later calls with what the worker died of', async () => {
    await assert.rejects(link.call('crash'), /crashed/);
    assert.equal(link.alive, false);
    await link.close();
    await assert.rejects(link.call('echo'), /crashed/);
  });

  it('fails a call that hangs once it is closed', async () => {
    await Promise.all([assert.rejects(link.call('hang'), /its worker was stopped/), link.close()]);
  });

  it('ends the worker after its last call', async () => {
    assert.equal(await link.lastCall('echo', 'last'), 'last');
    assert.equal(link.alive, false);
  });
});
