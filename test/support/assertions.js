import assert from 'node:assert/strict';
import { InputError } from '../../dist/errors.js';
import { metresBetween, radiansBetween } from '../../dist/geometry/pose.js';

/** For numbers, or lists of them. */
export function assertClose(actual, expected, tolerance, what = 'value') {
  if (typeof expected === 'number') {
    assert.ok(Math.abs(actual - expected) <= tolerance, `${what} is ${actual}, not ${expected} ± ${tolerance}`);
    return;
  }
  assert.equal(actual.length, expected.length, `length of ${what}`);
  for (let i = 0; i < expected.length; i++) assertClose(actual[i], expected[i], tolerance, `${what}[${i}]`);
}

export function assertPoseClose(actual, expected, metres, radians = metres) {
  assertClose(metresBetween(actual, expected), 0, metres, 'position error');
  assertClose(radiansBetween(actual, expected), 0, radians, 'rotation error');
}

export function isOneLine(error, pattern = /./) {
  assert.ok(error instanceof InputError, error.stack);
  assert.doesNotMatch(error.message, /\n/);
  assert.match(error.message, pattern);
  return true;
}

export const refused = (promise, pattern) => assert.rejects(promise, (error) => isOneLine(error, pattern));

/** The promise must fail with a one-line InputError that names `path` and matches `cause`. */
export const assertRefused = (promise, path, cause) =>
  assert.rejects(promise, (error) => {
    assert.ok(error.message.includes(path), error.message);
    return isOneLine(error, cause);
  });
