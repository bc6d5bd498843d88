import assert from 'node:assert/strict';
import { scanlock } from '../support/environment.js';

describe('scanlock', () => {
  it('lists its commands in its help', () => {
    const { status, stdout } = scanlock(['--help']);
    assert.equal(status, 0);
    for (const name of ['demo', 'replay', 'locate', 'simulate', 'map'])
      assert.match(stdout, RegExp(`^  ${name} `, 'm'));
  });

  it('suggests the command that a typo meant', () => {
    const { status, stderr } = scanlock(['replya']);
    assert.equal(status, 1);
    assert.match(stderr, /Did you mean replay/);
  });
});
