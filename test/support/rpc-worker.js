// A worker with a call for each way in which one can end.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../dist/errors.js';
import { serve } from '../../dist/runtime/worker-link.js';

const log = serve({
  async echo(value, ms = 0) {
    await sleep(ms);
    log.warn(value);
    return value;
  },
  refuse: () => Promise.reject(new InputError('bad map')),
  fail: () => Promise.reject(new RangeError('a bug')),
  uncloneable: async () => () => {},
  crash: () => new Promise(() => setImmediate(() => assert.fail('crashed'))),
  hang: () => new Promise(() => {}),
});
