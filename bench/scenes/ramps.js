// A drive over ramps in a hall, swinging round at up to 2 rad/s.
import { fromRollPitchYaw, multiply } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { boxMesh } from '../../dist/sim/shapes.js';
import { depot } from './sites.js';

const RISE_METRES = 0.6;
const RUN_METRES = 4;

/** Up to a platform and down again, along x. */
const heightAt = (x) =>
  (RISE_METRES / 2) * (1 + Math.cos(Math.PI * Math.min(1, Math.max(0, Math.abs(x) - 1) / RUN_METRES)));
const pitchAt = (x) => -Math.atan((heightAt(x + 0.25) - heightAt(x - 0.25)) / 0.5);

export function rampWorld() {
  const { fixed, furniture } = depot(new Random(1));
  const plank = boxMesh([0.55, 3, 0.02]);
  const planks = Array.from({ length: 21 }, (_, i) => 0.5 * i - 5).map((x) => ({
    name: 'ramp',
    mesh: plank,
    worldFromBody: { position: [x, 0, heightAt(x)], orientation: fromRollPitchYaw(0, pitchAt(x), 0) },
    retro: 0,
  }));
  const clear = ({
    worldFromBody: {
      position: [x, y, z],
    },
  }) => Math.abs(x) > 10 || Math.abs(y) > 3 || z > 4 || z <= 0;
  return { bodies: [...[...fixed, ...furniture].filter(clear), ...planks] };
}

export function rampRoute(seconds) {
  const x = -7 * Math.cos(0.25 * seconds);
  const yaw = 2 * (1 - Math.cos(seconds));
  return {
    position: [x, 0.5 * Math.sin(0.7 * seconds), heightAt(x)],
    orientation: multiply(fromRollPitchYaw(0, pitchAt(x), 0), fromRollPitchYaw(0, 0, yaw)),
  };
}
