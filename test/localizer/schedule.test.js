// How much the localizer searches, counted in searches and nodes. Times belong to the benchmarks.
import assert from 'node:assert/strict';
import { compose } from '../../dist/geometry/pose.js';
import { ALLOWANCES } from '../../dist/localizer/belief/schedule.js';
import { at, drive, during, siteOf, statesOf, worldOf, worstMetres } from '../support/drive.js';
import { box, clutteredHall } from '../support/point-scenes.js';

/** It drives to and fro along the x axis, at up to 1 m/s. */
const shuttle = (t) => at(15 * Math.sin(t / 15), 0);

/** A hall whose middle is clear for the shuttle. */
function hallOf(seed, y = 0) {
  const { shell, boxes } = clutteredHall(seed, { length: 36, width: 12 + seed, boxCount: 50 });
  const bodies = [...shell, ...boxes.filter(({ worldFromBody }) => Math.abs(worldFromBody.position[1]) > 1.8)];
  return bodies.map((body) => ({ ...body, worldFromBody: compose(at(0, y), body.worldFromBody) }));
}

/** `alter` may change an answer. */
function driveCounting(site, options, alter = (result) => result) {
  const searches = [];
  let stamp = 0;
  const search = (scan, request, done) => {
    const result = alter(site.matcher.locate(scan, request));
    searches.push({ stamp, request, result });
    done(result);
  };
  const sweep = (sent) => (({ stamp } = sent), sent);
  return { ...drive(site, { ...options, executor: { search }, sweep }), searches };
}

describe('searches', () => {
  let site;
  before(async () => (site = await siteOf({ bodies: hallOf(1) })));

  it('are hardly made on a track that is sure and fits', () => {
    const { rows, searches } = driveCounting(site, { route: shuttle, seconds: 70 });
    assert.deepEqual(statesOf(during(rows, 1)), ['tracking']);
    assert.equal(rows.at(-1).confidence, 100);
    assert.ok(during(searches, 10).length <= 1, `at ${searches.map(({ stamp }) => stamp)}`);
  });

  it('keep to their allowance in another building, and find the robot within 2 s of its return', () => {
    const costly = (result) => ({ ...result, nodesExpanded: 20 * ALLOWANCES.planar.nodesPerSecond });
    const world = { bodies: [...hallOf(1), ...hallOf(7, 100)] };
    const route = (t) => compose(at(0, 100), shuttle(t));
    const actions = { 60: ({ simulation }) => simulation.teleport(at(3, 0, 1)) };
    const { rows, searches } = driveCounting({ ...site, world }, { route, seconds: 63, actions }, costly);
    assert.deepEqual(statesOf(during(rows, 0, 59.8)), ['searching']);
    // Each costs 20 s, and 40 s are saved up.
    assert.equal(during(searches, 0, 59.8).length, 5);
    assert.deepEqual(statesOf(during(rows, 61)), ['tracking']);
    assert.ok(worstMetres(during(rows, 61)) < 0.1);
  });

  it('still put right a sure track in the wrong one of two corridors, once those differ a little', async () => {
    const corridor = (y, extras) => [
      ...worldOf([
        [-4, y - 2.2, 60, y - 2],
        [-4, y + 2, 60, y + 2.2],
        [-4.2, y - 2, -4, y + 2],
      ]).bodies,
      ...Array.from({ length: 20 }, (_, i) => box([0.6, 0.6, 2], 3 * i + Math.sin(i * i), y + 1.7, 0)),
      ...extras.map((x) => box([1.5, 0.5, 2], x, y - 1.75, 0)),
    ];
    const twins = await siteOf({ bodies: [...corridor(0, [24, 28, 33, 37, 42, 47]), ...corridor(10, [])] });
    const actions = { 0: ({ localizer }) => localizer.setInitialPose(at(0, 10)) };
    const { rows } = driveCounting(twins, { route: (t) => at(t, 0), seconds: 45, actions });
    assert.ok(during(rows, 1, 10).every(({ metres }) => metres > 9));
    assert.ok(during(rows, 38).every(({ metres, confidence }) => confidence < 60 || metres < 0.1));
  });
});
