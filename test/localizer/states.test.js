import assert from 'node:assert/strict';
import { diagonalMatrix } from '../../dist/geometry/matrix.js';
import { IDENTITY } from '../../dist/geometry/pose.js';
import { inlineExecutor } from '../../dist/localizer/inline-executor.js';
import { at, drive, during, lateSearches, siteOf, statesOf, worldOf, worstMetres } from '../support/drive.js';

// Two identical rooms open south, through a dog-leg, on to a hall that is like nothing else.
const room = (x) =>
  [
    [-3, 6, 3, 6.2],
    [-3.2, 0, -3, 6.2],
    [3, 0, 3.2, 6.2],
    [-3, 0, 1.6, 0.2],
    [-1, 1.5, 3, 1.7],
    [1, 4.5, 2, 5.2],
  ].map(([x0, y0, x1, y1]) => [x0 + x, y0, x1 + x, y1]);
const HALL = [
  [-6.2, -7.2, 13.2, -7],
  [-6.2, -7, -6, 0.2],
  [13, -7, 13.2, 0.2],
  [-6, 0, -3.2, 0.2],
  [3.2, 0, 4.8, 0.2],
  [11.2, 0, 13, 0.2],
  [-4, -7, -2.5, -5],
  [1, -6, 1.6, -5.2],
  [6, -7, 6.4, -4.5],
  [9.5, -3, 10, -2.4],
];
const CORRIDOR = [
  [-2, -1.2, 62, -1],
  [-2, 1, 55, 1.2],
  [-2.2, -1, -2, 1],
  [62, -1, 62.2, 4],
  [55, 1, 55.2, 4],
  [55, 4, 62, 4.2],
  [1, 0.6, 2, 1],
];
const IN_FIRST_ROOM = at(-1, 3.5, 0.3);
const IN_SECOND_ROOM = at(7, 3.5, 0.3);
const parked = (pose) => () => pose;
const downTheHall = (t) => at(-3 + 0.6 * t, -2.5 + 0.4 * Math.sin(0.5 * t), 0.3 * Math.cos(0.5 * t));

function assertTracks(rows, metres = 0.06) {
  assert.deepEqual(statesOf(rows), ['tracking']);
  assert.ok(worstMetres(rows) < metres, `off by ${worstMetres(rows)} m`);
}

function assertNeverWrong(rows) {
  assert.deepEqual(
    rows.filter(({ confidence, metres }) => confidence >= 60 && metres > 0.5).map(({ stamp }) => stamp),
    [],
  );
}

describe('the localizer', () => {
  let site;
  before(async () => (site = await siteOf(worldOf([...room(0), ...room(8), ...HALL]))));

  it('finds a moving robot from a cold start and follows it', () => {
    assertTracks(during(drive(site, { route: downTheHall, seconds: 10 }).rows, 0.5));
  });

  it('does so with neither odometry nor an IMU', () => {
    const { rows } = drive(site, { route: downTheHall, seconds: 10, imu: () => undefined, odometry: () => undefined });
    assertTracks(during(rows, 0.5));
  });

  it('keeps both of two identical rooms, however long it waits', () => {
    const { rows, localizer } = drive(site, { route: parked(IN_FIRST_ROOM), seconds: 20 });
    assert.deepEqual(statesOf(rows), ['searching']);
    assert.deepEqual(
      localizer
        .hypotheses()
        .slice(0, 2)
        .map(({ position }) => Math.round(position[0]))
        .sort(),
      [-1, 7],
    );
  });

  it('lets an operator choose between them', () => {
    const actions = { 1: ({ localizer }) => localizer.setInitialPose(at(6.8, 3.7, 0.4)) };
    assertTracks(during(drive(site, { route: parked(IN_SECOND_ROOM), seconds: 6, actions }).rows, 1.2));
  });

  it('does so whatever covariance the operator states', () => {
    for (const v of [0, 1e-12, 1e9, 1e18, Number.MAX_VALUE, Infinity]) {
      const covariance = diagonalMatrix([v, v, v, v, v, v]);
      const actions = { 0: ({ localizer }) => localizer.setInitialPose(at(6.8, 3.7, 0.4), covariance) };
      assertTracks(during(drive(site, { route: parked(IN_SECOND_ROOM), seconds: 1, actions }).rows, 0.3));
    }
  });

  it("keeps an operator's pose that is still unchecked when Nav2's commander sends the origin", () => {
    const origin = ({ localizer }) => localizer.setInitialPose(IDENTITY);
    const both = ({ localizer }) => [IN_SECOND_ROOM, IDENTITY].forEach((pose) => localizer.setInitialPose(pose));
    const options = { route: parked(IN_SECOND_ROOM), seconds: 3, actions: { 0: both, 1: origin } };
    assertTracks(during(drive(site, { ...options, ...lateSearches(site, 15) }).rows, 2));
  });

  it('is not spoilt by odometry or stamps that are no numbers, or by rotations that are not of unit length', () => {
    const odometry = ({ stamp, odomFromBase: { position, orientation } }) => ({
      stamp: stamp > 1 && stamp < 1.1 ? Infinity : stamp,
      odomFromBase: {
        position: stamp > 2 && stamp < 2.3 ? [NaN, 0, 0] : position,
        orientation: orientation.map((part) => (stamp > 3 && stamp < 3.3 ? 0 : 2 * part)),
      },
    });
    const sweep = { stamp: NaN, points: new Float32Array(), baseFromSensor: IDENTITY, planar: true };
    const actions = { 4: ({ localizer }) => assert.throws(() => localizer.addSweep(sweep), /stamp is NaN/) };
    assertTracks(during(drive(site, { route: downTheHall, seconds: 6, odometry, actions }).rows, 0.5));
  });

  it('does not let a saved pose choose between them', () => {
    const { rows } = drive(site, { route: parked(IN_FIRST_ROOM), seconds: 4, savedPose: IN_SECOND_ROOM });
    assert.deepEqual(statesOf(rows), ['searching']);
  });

  it('starts where the robot is when the saved pose is wrong', () => {
    assertTracks(during(drive(site, { route: downTheHall, seconds: 3, savedPose: IN_FIRST_ROOM }).rows, 0.5));
  });

  it('stays sure in a look-alike room that it was followed into', () => {
    const corners = [
      [2.3, -3],
      [2.3, 0.85],
      [-2, 0.85],
      [-2, 3.5],
      [0, 3.5],
      [0, 3.5],
      [0, 3.5],
    ];
    const route = (t) => {
      const leg = Math.max(0, Math.min(corners.length - 2, Math.floor(t / 5)));
      const share = (1 - Math.cos((t / 5 - leg) * Math.PI)) / 2;
      return at(...corners[leg].map((from, axis) => from + share * (corners[leg + 1][axis] - from)));
    };
    assertTracks(during(drive(site, { route, seconds: 29 }).rows, 0.5));
  });

  it('is not moved by initial poses that do not fit', () => {
    const hint =
      (pose) =>
      ({ localizer }) =>
        localizer.setInitialPose(pose, diagonalMatrix([0.25, 0.25, 0, 0, 0, 0.07]));
    const actions = { 0: hint(IDENTITY), 2: hint(IDENTITY), 3: hint(IN_FIRST_ROOM), 4: hint(at(500, 500)) };
    const { rows, events } = drive(site, { route: downTheHall, seconds: 6, actions });
    assertTracks(during(rows, 0.5));
    assert.equal(events.filter(({ message }) => message.includes('does not fit')).length, 3);
  });

  it('notices a kidnapping at once, and recovers within a second', () => {
    const actions = { 4: ({ simulation }) => simulation.teleport(at(11, -5, 2.8)) };
    const { rows, events } = drive(site, { route: downTheHall, seconds: 8, actions });
    assertNeverWrong(rows);
    assertTracks(during(rows, 5));
    assert.ok(events.some(({ kind }) => kind === 'relocated'));
  });

  it('is not sure after being carried into one of two identical rooms', () => {
    const actions = { 2: ({ simulation }) => simulation.teleport(IN_SECOND_ROOM) };
    const { rows } = drive(site, { route: parked(at(3, -3)), seconds: 8, actions });
    assert.deepEqual(statesOf(during(rows, 2.5)), ['searching']);
  });

  it('dead-reckons with growing covariance while scans stop, and resumes', () => {
    const sweep = (sent) => (sent.stamp > 3 && sent.stamp < 8 ? undefined : sent);
    const { rows } = drive(site, { route: downTheHall, seconds: 10, sweep });
    const dark = during(rows, 4, 8);
    assert.deepEqual(statesOf(dark), ['degraded']);
    assert.ok(dark.at(-1).confidence < dark[0].confidence);
    assert.ok(dark.at(-1).motion.covariance[0] > 2 * dark[0].motion.covariance[0]);
    assertTracks(during(rows, 8.2));
  });

  it('gives no pose once the view has gone all at once, and resumes when it is back', () => {
    const sweep = (sent) =>
      sent.stamp > 2 && sent.stamp < 15 ? { ...sent, points: new Float32Array(), offsetSeconds: undefined } : sent;
    const { rows, events } = drive(site, { route: downTheHall, seconds: 17, sweep });
    assert.deepEqual(statesOf(during(rows, 2.3, 15)), ['searching']);
    assertTracks(during(rows, 15.5));
    assert.deepEqual(
      events.map(({ kind }) => kind),
      ['found', 'lost', 'found'],
    );
  });

  it('carries the answer of a slow search forward to the present', () => {
    const { rows } = drive(site, { route: downTheHall, seconds: 10, ...lateSearches(site, 6) });
    assert.deepEqual(statesOf(during(rows, 0, 0.5)), ['searching']);
    assertTracks(during(rows, 1.5));
  });

  it('takes no comfort from a search that began before a kidnapping', async () => {
    const partitions = [
      [-0.3, 1.7, 0, 3.9],
      [5, 4.2, 7.5, 4.5],
    ];
    const unlike = await siteOf(worldOf([...room(0), ...room(8), ...HALL, ...partitions]));
    const late = lateSearches(unlike, 14);
    const actions = {
      4: ({ localizer }) => localizer.setMap({ matcher: unlike.matcher, executor: late.executor }),
      5: ({ simulation }) => simulation.teleport(at(6.8, 3.2)),
    };
    const { rows } = drive(unlike, { route: parked(at(-1.2, 3.2)), seconds: 9, actions, ...late });
    assertTracks(during(rows, 3, 5));
    assertNeverWrong(during(rows, 5.1));
    assertTracks(during(rows, 8));
  });

  it('checks an initial pose even though the first search for it fails', () => {
    const late = lateSearches(site, 2, (stamp) => stamp > 1.8 && stamp < 2.3);
    const actions = {
      0: ({ localizer }) => localizer.setInitialPose(IN_FIRST_ROOM),
      2: ({ localizer }) => localizer.setInitialPose(IN_SECOND_ROOM),
    };
    assertTracks(during(drive(site, { route: parked(IN_SECOND_ROOM), seconds: 5, actions, ...late }).rows, 3.5));
  });

  it('follows scans at 2 Hz with no odometry while every answer is late, but not into one of two twins', () => {
    const run = (route) => {
      const late = lateSearches(site, 1);
      let count = 0;
      const sweep = (sent) => (late.sweep(sent) && count++ % 5 === 0 ? sent : undefined);
      const options = { ...late, route, seconds: 6, sweep, imu: () => undefined, odometry: () => undefined };
      return drive(site, options).rows.filter((_, i) => i % 5 === 0);
    };
    assertTracks(during(run(downTheHall), 1.4));
    assert.deepEqual(statesOf(run(parked(IN_SECOND_ROOM))), ['searching']);
  });

  it('trusts no search that was cut short', () => {
    const search = (scan, request, done) => done({ ...site.matcher.locate(scan, request), complete: false });
    assert.deepEqual(statesOf(drive(site, { route: parked(at(3, -3)), seconds: 3, executor: { search } }).rows), [
      'searching',
    ]);
  });

  it('goes on with one LiDAR while a load covers the other', () => {
    const load = Float32Array.from({ length: 600 }, (_, i) => [0.4, i / 600 - 0.5, 0][i % 3]);
    let count = 0;
    const sweep = (sent) =>
      count++ % 2 ? sent : { stamp: sent.stamp, points: load, baseFromSensor: at(-0.4, 0, Math.PI), planar: true };
    for (const searches of [{ sweep: (sent) => sent }, lateSearches(site, 3)]) {
      const options = { ...searches, route: downTheHall, seconds: 6, sweep: (sent) => sweep(searches.sweep(sent)) };
      assertTracks(during(drive(site, options).rows, 1.5));
    }
  });

  it('keeps its track when the map is replaced', () => {
    const map = { matcher: site.matcher, executor: inlineExecutor(site.matcher) };
    const actions = {
      0: ({ localizer }) => localizer.setInitialPose(IN_SECOND_ROOM),
      2: ({ localizer }) => localizer.setMap(map),
    };
    assertTracks(during(drive(site, { route: parked(IN_SECOND_ROOM), seconds: 5, actions }).rows, 0.5));
  });

  it('gives up its track on a new map that contradicts it or lacks the place, whichever scan comes next', async () => {
    for (const rectangles of [CORRIDOR, room(60)]) {
      const { matcher } = await siteOf(worldOf(rectangles));
      for (const stamp of [2, 2.3, 2.6]) {
        let localizer;
        const sweep = (sent) => {
          if (Math.abs(sent.stamp - stamp) < 0.05) localizer.setMap({ matcher, executor: inlineExecutor(matcher) });
          return sent;
        };
        const actions = { 0: (run) => ({ localizer } = run) };
        const { rows } = drive(site, { route: parked(at(3, -3)), seconds: 4, sweep, actions });
        assert.deepEqual(statesOf(during(rows, stamp - 0.05)), ['searching']);
      }
    }
  });

  it('is not moved by an initial pose off the map or of no numbers, even where a twin fits as well', () => {
    const give = (pose) => (run) => run.localizer.setInitialPose(pose);
    const actions = { 0: give(IN_FIRST_ROOM), 1: give(at(100, 100)), 2: give(at(NaN, 0)) };
    assertTracks(during(drive(site, { route: parked(IN_FIRST_ROOM), seconds: 4, actions }).rows, 0.3));
  });

  it('uses an initial pose that is sent again faster than searches answer', () => {
    const give = ({ localizer }) => localizer.setInitialPose(IN_FIRST_ROOM);
    const options = { route: parked(IN_FIRST_ROOM), seconds: 5, actions: Array(5).fill(give) };
    assertTracks(during(drive(site, { ...options, ...lateSearches(site, 20) }).rows, 2.2));
  });

  it('keeps its place among twins when it stands, and its LiDAR is covered or switched off', () => {
    const covered = (sent) => ({ ...sent, points: sent.points.map((metres) => metres / 20) });
    const actions = { 0: ({ localizer }) => localizer.setInitialPose(IN_FIRST_ROOM) };
    for (const [alter, until] of [
      [covered, 2.15],
      [covered, 5],
      [() => undefined, 62],
    ]) {
      const sweep = (sent) => (sent.stamp > 2.05 && sent.stamp < until ? alter(sent) : sent);
      const { rows } = drive(site, { route: parked(IN_FIRST_ROOM), seconds: until + 1, sweep, actions });
      assertTracks(during(rows, until + 0.1));
    }
  });

  it('goes on after one sweep that is stamped hours ahead', () => {
    const sweep = (sent) => (Math.abs(sent.stamp - 2) < 0.05 ? { ...sent, stamp: 10_800 } : sent);
    assertTracks(during(drive(site, { route: downTheHall, seconds: 5, sweep }).rows, 2.5, 5));
  });

  it('sets frozen odometry aside before a corridor, and takes it up again when it moves', async () => {
    const corridor = await siteOf(worldOf(CORRIDOR));
    const run = (thawStamp) => {
      const odometry = (sample) => (sample.stamp < thawStamp ? { ...sample, odomFromBase: IDENTITY } : sample);
      return drive(corridor, { route: (t) => at(1.5 * t, 0), seconds: 14, odometry });
    };
    const [frozen, thawed] = [run(Infinity), run(4)];
    assertNeverWrong(frozen.rows);
    assertTracks(during(frozen.rows, 1.5, 6), 0.1);
    assert.match(frozen.localizer.problems().join(), /Odometry stands still/);
    assertTracks(during(thawed.rows, 1.5, 10), 0.3);
    assert.deepEqual(thawed.localizer.problems(), []);
  });

  it('stops being sure as odometry drifts along a bare corridor, and is sure again at its end', async () => {
    const odometry = (sample) => {
      const [x, y] = sample.odomFromBase.position;
      return { ...sample, odomFromBase: { ...sample.odomFromBase, position: [x + 0.03 * Math.max(0, x - 14), y, 0] } };
    };
    const { rows } = drive(await siteOf(worldOf(CORRIDOR)), { route: (t) => at(1.5 * t, 0), seconds: 39, odometry });
    assertNeverWrong(rows);
    assertTracks(during(rows, 0.5, 6), 0.1);
    assert.deepEqual(statesOf(during(rows, 22, 26)), ['degraded']);
    assertTracks(during(rows, 37), 0.1);
  });
});
