import assert from 'node:assert/strict';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';
import { Lidar, sweepPoints } from '../../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { levelRing } from '../../dist/sim/lidar-spec.js';
import { assertClose } from '../support/assertions.js';
import { mean, rms } from '../support/figures.js';
import { box, describeBackends, withLidar } from '../support/lidar.js';

const { vlp16, mid360 } = LIDAR_PRESETS;
const ROOM = box([0, 0, 0], [16, 16, 16], { retro: 100 });
const still = () => IDENTITY;
const shareOf = (values, test) => values.filter(test).length / values.length;
const cleanSweep = (spec, bodies = [ROOM]) => new Lidar({ world: { bodies }, spec, noise: false }).sweep(still, 0);

describeBackends('the sensor model', (backend) => {
  const sweepWith = ({ bodies = [ROOM], ...options }) =>
    withLidar({ world: { bodies }, spec: vlp16, backend, ...options }, (lidar) => lidar.sweep(still, 0));
  const clean = cleanSweep(vlp16).ranges;

  it('adds unbiased noise of the stated size, and drops the stated share', async () => {
    const { ranges, intensities } = await sweepWith({
      noise: true,
      spec: { ...vlp16, rangeSigmaMetres: 0.03, dropout: 0.1 },
    });
    const errors = ranges.map((range, ray) => range - clean[ray]).filter(Number.isFinite);
    assertClose(
      shareOf(ranges, (range) => range === Infinity),
      0.1,
      0.006,
      'dropout',
    );
    assertClose(mean(errors), 0, 0.001, 'bias');
    assertClose(rms(errors), 0.03, 0.001, 'sigma');
    assertClose(
      shareOf(errors, (error) => Math.abs(error) < 0.03),
      0.683,
      0.01,
      'share within one sigma',
    );
    assert.ok(ranges.every((range, ray) => intensities[ray] === (range === Infinity ? 0 : 100)));
  });

  it('gives the same ranges for the same seed, and others for another', async () => {
    const rangesOf = async (seed) => (await sweepWith({ noise: true, seed, weather: { rainMmPerHour: 10 } })).ranges;
    const first = await rangesOf(7);
    assert.deepEqual(await rangesOf(7), first);
    assert.ok(shareOf(await rangesOf(8), (range, ray) => range === first[ray]) < 0.01);
  });

  it('keeps noisy ranges within the limits, or calls them too near or too far', async () => {
    const { ranges } = await sweepWith({
      noise: true,
      spec: { ...vlp16, minRangeMetres: 8.5, maxRangeMetres: 10, rangeSigmaMetres: 0.2 },
    });
    assert.ok(ranges.every((range) => Math.abs(range) === Infinity || (range >= 8.5 && range <= 10)));
    assert.ok(
      clean.every(
        (range, ray) => (range >= 8.5 || ranges[ray] === -Infinity) && (range <= 10 || ranges[ray] === Infinity),
      ),
    );
  });

  it('sees through glass with the stated share of its beams, and the pane with the rest', async () => {
    const { ranges, intensities } = await sweepWith({
      bodies: [ROOM, box([0, 0, 0], [4, 4, 4], { transparency: 0.9, retro: 7 })],
    });
    assertClose(
      shareOf(intensities, (intensity) => intensity === 7),
      0.1,
      0.006,
      'share from the pane',
    );
    assertClose(
      ranges,
      clean.map((range, ray) => (intensities[ray] === 7 ? range / 4 : range)),
      0.002,
      'ranges',
    );
  });

  it('gets echoes from droplets near the sensor, more in fog than in rain, and dimmer surfaces', async () => {
    for (const [weather, perMetre] of [
      [{ fogVisibilityMetres: 50 }, 0.0599],
      [{ rainMmPerHour: 25 }, 0.00214],
    ]) {
      const { ranges, intensities } = await sweepWith({ weather });
      const early = (range, ray) => range < clean[ray] - 0.002;
      // The density of echoes is k exp(-(k + 1/5) r), from the minimum range to the wall.
      const decay = perMetre + 1 / 5;
      const expected = mean(
        clean.map((range) => (perMetre / decay) * (Math.exp(-decay * 0.5) - Math.exp(-decay * range))),
      );
      assertClose(shareOf(ranges, early), expected, 4 * Math.sqrt(expected / ranges.length), 'share of droplets');
      const dimmed = ranges.map((range, ray) => (intensities[ray] === 0 ? 0 : 100 * Math.exp(-2 * perMetre * range)));
      assertClose(intensities, dimmed, 0.1, 'intensities');
      assertClose(
        shareOf(intensities, (intensity) => intensity === 0),
        shareOf(ranges, early),
        0.001,
        'share without intensity',
      );
    }
  });

  it('loses far surfaces in fog', async () => {
    // 22.3 m times exp(22.3 m / 14.9 m) is the 100 m that the sensor reaches in clear air.
    const bodies = [box([0, 0, 0], [40, 40, 40])];
    const [{ ranges }, clear] = [
      await sweepWith({ bodies, weather: { fogVisibilityMetres: 14.9 * Math.log(20) } }),
      cleanSweep(vlp16, bodies).ranges,
    ];
    assert.ok(clear.every((range, ray) => range > 22.2 || ranges[ray] < Infinity));
    assert.ok(
      shareOf(
        ranges.filter((_, ray) => clear[ray] > 22.5),
        (range) => range === Infinity,
      ) > 0.7,
    );
  });
});

describe('scan patterns', () => {
  it('have the rates of their data sheets', () => {
    const perSecond = Object.values(LIDAR_PRESETS).map(
      ({ azimuths, elevations, rateHz }) => azimuths.count * elevations.count * rateHz,
    );
    assert.deepEqual(perSecond, [8000, 43_240, 288_000, 655_360, 200_000]);
  });

  it('take the share of the period that their field of view is of a turn', () => {
    assertClose(cleanSweep(vlp16).offsetSeconds.at(-1), 0.1 * (1799 / 1800), 1e-7);
    assertClose(cleanSweep(LIDAR_PRESETS['hokuyo-utm30']).offsetSeconds.at(-1), 0.025 * 0.75, 1e-7);
  });

  it('take the ring just above level where none is level', () => {
    assert.deepEqual(Object.values(LIDAR_PRESETS).map(levelRing), [0, 0, 8, 32, 4]);
  });

  it('fill in the view over time only where they do not repeat', () => {
    const cellsSeen = (spec, sweeps) => {
      const lidar = new Lidar({ world: { bodies: [] }, spec });
      const cells = new Set();
      for (let sweep = 0; sweep < sweeps; sweep++) {
        const { directions: d } = lidar.sweep(still, sweep / 10);
        for (let i = 0; i < d.length; i += 3) {
          const [azimuth, elevation] = [Math.atan2(d[i + 1], d[i]) / DEGREE, Math.asin(d[i + 2]) / DEGREE];
          assert.ok(elevation > -7.001 && elevation < 52.001);
          cells.add(Math.floor(azimuth * 2) * 1000 + Math.floor(elevation * 2));
        }
      }
      return cells.size / (720 * 118);
    };
    assert.ok(cellsSeen(mid360, 1) < 0.25 && cellsSeen(mid360, 10) > 0.9);
    assert.ok(cellsSeen({ ...mid360, nonRepeating: false }, 10) < 0.25);
  });

  it('never fire from between the two places of a teleport', () => {
    const rooms = [box([0, 0, 0], [4, 4, 4]), box([50, 0, 0], [4, 4, 4])];
    const sensorAt = (seconds) => ({ ...IDENTITY, position: [seconds < 0.034 ? 0 : 50, 0, 0] });
    const { ranges } = new Lidar({ world: { bodies: rooms }, spec: vlp16, noise: false }).sweep(sensorAt, 0);
    assertClose(ranges, cleanSweep(vlp16, rooms).ranges, 1e-4);
  });

  it('may be a single ray', () => {
    const one = { count: 1, min: 0, max: 0 };
    assert.deepEqual([...cleanSweep({ ...vlp16, azimuths: one, elevations: one }).ranges], [8]);
  });
});

describe('weather', () => {
  it('is refused where it makes no sense', () => {
    const lidarIn = (weather) => () => new Lidar({ world: { bodies: [] }, spec: vlp16, weather });
    assert.throws(lidarIn({ fogVisibilityMetres: 0 }), /InputError: fog visibility must be over 0 m, not 0/);
    assert.throws(lidarIn({ rainMmPerHour: -1 }), /InputError: rain must be/);
  });
});

describe('sweepPoints', () => {
  it('keeps only the returns, each with the time of its azimuth', () => {
    const directions = Float32Array.of(1, 0, 0, 0, 1, 0, 0, 0, 1, -1, 0, 0);
    const kept = sweepPoints({
      ranges: Float32Array.of(Infinity, 2, 3, -Infinity),
      directions,
      offsetSeconds: Float32Array.of(0, 0.5),
    });
    assert.deepEqual(kept, { points: Float32Array.of(0, 2, 0, 0, 0, 3), offsetSeconds: Float32Array.of(0.5, 0) });
  });
});
