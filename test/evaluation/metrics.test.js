import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Matrix4, Quaternion, Vector3 } from 'three';
import { align } from '../../dist/evaluation/alignment.js';
import { compare } from '../../dist/evaluation/comparison.js';
import { metricsOf } from '../../dist/evaluation/metrics.js';
import { Trace } from '../../dist/evaluation/trace.js';
import { Trajectory } from '../../dist/evaluation/trajectory.js';
import { failuresOf } from '../../dist/evaluation/verdict.js';
import { compose, fromPlanar, fromRollPitchYaw, IDENTITY } from '../../dist/geometry/pose.js';
import { DEGREE } from '../../dist/geometry/scalars.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';

const START = 1.7e9;
const times = (count, step = 0.1, from = 0) => Array.from({ length: count }, (_, i) => from + i * step);
const at = (x, y, yaw = 0) => fromPlanar({ x, y, yaw });
const circle = (t) => at(5 * Math.cos(t), 5 * Math.sin(t), t);
const trajectoryOf = (seconds, poseAt) =>
  new Trajectory(
    'truth',
    seconds.map((t, i) => ({ stamp: START + t, pose: poseAt(t, i) })),
  );

function traceOf(seconds, rowAt) {
  const trace = new Trace();
  const usual = { confidence: 100, ms: 1, fit: 1, used: true, relocated: false };
  seconds.forEach((t, i) => trace.add({ ...usual, stamp: START + t, seconds: t, ...rowAt(t, i) }));
  return trace;
}

function score(seconds, estimateAt, truthAt, options = {}) {
  const trace = traceOf(seconds, (t, i) => ({ pose: estimateAt(t, i) }));
  return metricsOf(
    trace,
    compare(trace, { reference: trajectoryOf(seconds, truthAt), ...options }),
    options.other?.source,
  );
}

function assertStatistics(actual, expected, tolerance = 1e-9) {
  for (const [name, value] of Object.entries(expected)) assertClose(actual[name], value, tolerance);
}

const real = (limit) => fc.integer({ min: -1000, max: 1000 }).map((n) => (n * limit) / 1000);
const anyPose = fc
  .tuple(...[20, 20, 20, 3, 1.5, 3].map(real))
  .map(([x, y, z, ...angles]) => ({ position: [x, y, z], orientation: fromRollPitchYaw(...angles) }));

describe('pose error', () => {
  it('is the offset, with no relative error, for a shifted path', () => {
    const { ape, rpe } = score(times(50), (t) => compose(at(0.3, -0.4), circle(t)), circle).accuracy;
    assertStatistics(ape.metres, { rmse: 0.5, mean: 0.5, median: 0.5, std: 0, min: 0.5, max: 0.5, sse: 12.5 });
    assertStatistics(rpe.metres, { max: 0 });
    assert.deepEqual([ape.pairs, rpe.pairs], [50, 49]);
  });

  it('has the moments of a ramp for a scale error, and that error for each metre', () => {
    const { ape, rpe, rpePerMetre } = score(
      times(101, 0.25),
      (t) => at(1.04 * t, 0),
      (t) => at(t, 0),
    ).accuracy;
    const [mean, std] = [0.5, 0.01 * Math.sqrt((101 ** 2 - 1) / 12)];
    assertStatistics(ape.metres, { mean, median: 0.5, std, rmse: Math.hypot(mean, std), min: 0, max: 1 });
    assertStatistics(rpe.metres, { min: 0.01, max: 0.01 });
    assertStatistics(rpePerMetre.metres, { min: 0.04, max: 0.04 });
  });

  it('is a chord in each step for a heading bias', () => {
    const { ape, rpe } = score(
      times(20),
      (t) => at(10 * t, 0, 2 * DEGREE),
      (t) => at(10 * t, 0),
    ).accuracy;
    assertStatistics(ape.degrees, { min: 2, max: 2 });
    assertStatistics(rpe.metres, { rmse: 2 * Math.sin(DEGREE) });
    assertStatistics(rpe.degrees, { max: 0 });
  });

  it("equals the definitions worked in three.js's 4 x 4 matrices", () => {
    const matrixOf = ({ position, orientation }) =>
      new Matrix4().compose(new Vector3(...position), new Quaternion(...orientation), new Vector3(1, 1, 1));
    const minus = (a, b) => a.clone().invert().multiply(b);
    const sizeOf = {
      metres: ({ elements: e }) => Math.hypot(e[12], e[13], e[14]),
      degrees: ({ elements: e }) => Math.acos(Math.max(-1, Math.min(1, (e[0] + e[5] + e[10] - 1) / 2))) / DEGREE,
    };
    const check = (pairs) => {
      const { accuracy } = score(
        times(pairs.length),
        (_, i) => pairs[i][0],
        (_, i) => pairs[i][1],
      );
      const [p, q] = [0, 1].map((side) => pairs.map((pair) => matrixOf(pair[side])));
      const ape = p.map((_, i) => minus(q[i], p[i]));
      const rpe = p.slice(1).map((_, i) => minus(minus(q[i], q[i + 1]), minus(p[i], p[i + 1])));
      for (const [measure, errors] of Object.entries({ ape, rpe })) {
        for (const unit of ['metres', 'degrees']) {
          const sizes = errors.map(sizeOf[unit]).sort((a, b) => a - b);
          const average = (of) => sizes.reduce((sum, size) => sum + of(size), 0) / sizes.length;
          const mean = average((size) => size);
          const median = (sizes[(sizes.length - 1) >> 1] + sizes[sizes.length >> 1]) / 2;
          const [rmse, std] = [0, mean].map((centre) => Math.sqrt(average((size) => (size - centre) ** 2)));
          assertStatistics(
            accuracy[measure][unit],
            { mean, median, rmse, std, min: sizes[0], max: sizes.at(-1) },
            1e-5,
          );
        }
      }
    };
    fc.assert(fc.property(fc.array(fc.tuple(anyPose, anyPose), { minLength: 2, maxLength: 12 }), check), seeded(40));
  });

  it('scores another localizer at the same scans', () => {
    const other = trajectoryOf(times(100, 0.03, 1), (t) => at(t, 0.6));
    const metrics = score(
      times(50),
      (t) => at(t, 0),
      (t) => at(t, 0),
      { other },
    );
    assertStatistics(metrics.other.accuracy.ape.metres, { min: 0.6, max: 0.6 }, 1e-6);
    assert.deepEqual([metrics.other.accuracy.wrong, metrics.other.accuracy.right, metrics.accuracy.right], [30, 0, 50]);
  });
});

describe('alignment', () => {
  const paths = { 'a circle': circle, 'a straight line': (t) => at(t, 0), 'a robot at rest': () => at(1, 2, 3) };
  for (const [name, poseAt] of Object.entries(paths)) {
    it(`gives back any rigid motion of ${name}`, () => {
      const check = (motion) => {
        const pairs = times(30).map((t) => ({ reference: poseAt(t), estimate: compose(motion, poseAt(t)) }));
        assertPoseClose(align(pairs), motion, 1e-6, 1e-6);
      };
      fc.assert(fc.property(anyPose, check), seeded(30));
    });
  }

  it('removes a UTM offset, and leaves an error of scale', () => {
    const wider = (t) => at(5.1 * Math.cos(t), 5.1 * Math.sin(t), t);
    const { accuracy } = score(times(40, Math.PI / 20), wider, (t) => compose(at(5e5, 4e6, 1), circle(t)), {
      align: true,
    });
    assertStatistics(accuracy.ape.metres, { min: 0.1, max: 0.1 }, 1e-6);
    assertStatistics(accuracy.ape.degrees, { max: 0 }, 1e-5);
  });

  it('leaves no small motion that would fit better', () => {
    const check = (pairs, { position, orientation }) => {
      const cost = (motion) =>
        pairs.reduce(
          (sum, { estimate, reference }) =>
            sum +
            new Vector3(...compose(motion, reference).position).distanceToSquared(new Vector3(...estimate.position)),
          0,
        );
      const nudge = {
        position: position.map((metres) => metres / 1e4),
        orientation: fromRollPitchYaw(...orientation.map((part) => part / 1e3)),
      };
      assert.ok(cost(align(pairs)) <= cost(compose(nudge, align(pairs))) + 1e-9);
    };
    const anyPairs = fc.array(fc.record({ estimate: anyPose, reference: anyPose }), { minLength: 8 });
    fc.assert(fc.property(anyPairs, anyPose, check), seeded(40));
  });
});

describe('pairing', () => {
  const line = (t) => at(t, 0);
  const pair = (scanTimes, referenceTimes) =>
    compare(
      traceOf(scanTimes, (t) => ({ pose: line(t) })),
      { reference: trajectoryOf(referenceTimes, line) },
    );

  it('takes the nearest stamp within 10 ms, once, from poses in any order', () => {
    const { pairing, moments } = pair([0, 0.994, 1.002, 2.02, 3], [3, 1, 2, 0.009]);
    assert.deepEqual([pairing, moments.map(({ seconds }) => seconds)], ['nearest', [0, 1.002, 3]]);
  });

  it('adds no pairs between those of a sparser reference', () => {
    assert.equal(pair(times(200, 0.025), times(25, 0.2)).moments.length, 25);
  });

  it('interpolates a reference on a beat of its own, but not over its gaps or past its ends', () => {
    const { pairing, moments } = pair(times(60), [...times(21, 0.1, 0.05), ...times(11, 0.1, 4.05)]);
    assert.deepEqual([pairing, moments.length], ['interpolated', 30]);
    for (const { estimate, reference } of moments) assertPoseClose(reference, estimate, 1e-6, 1e-9);
  });
});

describe('the metrics of trust and time', () => {
  it('times the first fix and each recovery', () => {
    const confidences = [0, 59, 60, 90, 10, 10, 10, 80, 80, 0, 80, 30];
    const trace = traceOf(times(12, 1), (_, i) => ({
      confidence: confidences[i],
      relocated: i === 7 || i === 8,
      used: i !== 9,
    }));
    const { firstFixSeconds, recoveries, trustedShare, seconds } = metricsOf(trace);
    assert.deepEqual([firstFixSeconds, trustedShare, seconds], [2, 5 / 12, 11]);
    assert.deepEqual(recoveries, { count: 2, meanSeconds: 1.5, maxSeconds: 3, endsLost: true });
  });

  it('counts as trusted but wrong only what is both', () => {
    const rows = [
      [60, at(0.51, 0)],
      [99, at(0, 0, 16 * DEGREE)],
      [59, at(9, 0)],
      [99, at(0.49, 0)],
      [99, IDENTITY],
      [0],
    ];
    const trace = traceOf(times(6), (_, i) => ({ confidence: rows[i][0], pose: rows[i][1] }));
    const { accuracy, reference } = metricsOf(
      trace,
      compare(trace, { reference: trajectoryOf(times(6), () => IDENTITY) }),
    );
    assert.deepEqual([accuracy.trustedButWrong, accuracy.wrong, accuracy.right, reference.scans], [2, 3, 1, 6]);
  });

  it('gives exact percentiles of a run too long to keep in memory', () => {
    const trace = traceOf(times(40_001), (_, i) => ({ ms: (i * 7919) % 40_001 }));
    assert.deepEqual(metricsOf(trace).latencyMs, { p50: 20_000, p90: 36_000, p95: 38_000, p99: 39_600, max: 40_000 });
    trace.close();
  });

  it('passes no run that has no pose, or that is right only while it is rarely trusted', () => {
    const failures = (trustedScans) => {
      const trace = traceOf(times(10), (_, i) => (i < trustedScans ? { pose: IDENTITY } : { confidence: 0 }));
      const comparison = compare(trace, { reference: trajectoryOf(times(10), () => IDENTITY), align: true });
      return failuresOf(metricsOf(trace, comparison), { maxError: 0.1 }).length;
    };
    assert.deepEqual([0, 1, 8, 9, 10].map(failures), [2, 1, 1, 0, 0]);
  });
});
