import childProcess from 'node:child_process';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import { mock } from 'node:test';
import { CubemapRenderer } from '../../dist/sim/cubemap/cubemap-renderer.js';
import { RayCaster } from '../../dist/sim/ray-caster.js';

const FAULTS = {
  'ranges 1% long': (native) => follow(native, 'readPixels', (...input) => lengthen(input.at(-1))),
  'nothing drawn': (native) => mock.method(native, 'drawArrays', () => {}),
};

function lengthen({ buffer }) {
  const pixels = new Float32Array(buffer);
  for (let at = 0; at < pixels.length; at += 4) pixels[at] *= 1.01;
}

function follow(object, name, then) {
  const real = object[name];
  mock.method(object, name, function (...input) {
    const output = real.apply(this, input);
    then(...input);
    return output;
  });
}

/** During `work`, real GL passes for hardware and has a fault, and the clock runs only by these times a sweep. */
export async function withGlDriver({ glMs = 0, casterMs = 0, fault }, work) {
  const display = process.env.DISPLAY;
  let nowMs = 0;
  process.env.DISPLAY ||= 'not a display';
  mock.method(childProcess, 'execFile', (file, args, options, done) => done(null, 'A graphics card'));
  syncBuiltinESMExports();
  mock.method(performance, 'now', () => nowMs);
  follow(CubemapRenderer.prototype, 'trace', () => (nowMs += glMs));
  follow(RayCaster.prototype, 'trace', () => (nowMs += casterMs));
  FAULTS[fault]?.(
    createRequire(import.meta.url)('gl/src/javascript/native-gl.js').NativeWebGLRenderingContext.prototype,
  );
  try {
    return await work();
  } finally {
    mock.reset();
    syncBuiltinESMExports();
    if (display === undefined) delete process.env.DISPLAY;
    else process.env.DISPLAY = display;
  }
}
