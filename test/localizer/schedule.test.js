// How much the localizer searches, counted in searches and nodes. Times belong to the benchmarks.
import assert from 'node:assert/strict';
import { compose } from '../../dist/geometry/pose.js';
import { RATES } from '../../dist/localizer/belief/allowance.js';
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
    const result = alter(site.matcher.locate(scan, request), request);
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

  describe('for a robot that is in another building', () => {
    const world = { bodies: [...hallOf(1), ...hallOf(7, 100)] };
    const route = (t) => compose(at(0, 100), shuttle(t));
    /** Each search uses up 30 s of its allowance. */
    const costly = (result, { leastScore }) => ({
      ...result,
      nodesExpanded: 30 * RATES.planar[leastScore ? 'fits' : 'map'].nodesPerSecond,
    });

    it('keep to their allowances, and find it within 2 s of being carried back', () => {
      const actions = { 60: ({ simulation }) => simulation.teleport(at(3, 0, 1)) };
      const { rows, searches } = driveCounting({ ...site, world }, { route, seconds: 63, actions }, costly);
      assert.deepEqual(statesOf(during(rows, 0, 59.8)), ['searching']);
      const [deep, shallow] = [false, true].map(
        (isShallow) => during(searches, 0, 59.8).filter(({ request }) => 'leastScore' in request === isShallow).length,
      );
      // One may begin for each 30 s that are saved up or have passed, and one more.
      assert.ok(deep >= 3 && deep <= 4 && shallow >= 2 && shallow <= 3, `${deep} deep, ${shallow} shallow`);
      assert.deepEqual(statesOf(during(rows, 61)), ['tracking']);
      assert.ok(worstMetres(during(rows, 61)) < 0.1);
    });

    it('do not wait for them once GNSS has a first fix', () => {
      const actions = { 20: ({ localizer }) => localizer.addGnss({ x: 0, y: 0, sigmaMetres: 2 }) };
      const huge = (result) => ({ ...result, nodesExpanded: 1e9 });
      const { searches } = driveCounting({ ...site, world }, { route, seconds: 22, actions }, huge);
      assert.equal(during(searches, 10, 19.8).length, 0);
      assert.ok(during(searches, 19.8).length > 0);
    });
  });

  it('are made ever more rarely if each is cut short, however good its best place', () => {
    const cut = (result) => ({ ...result, complete: false, nodesExpanded: 2e6 });
    const { searches } = driveCounting(site, { route: () => at(0, 0), seconds: 30 }, cut);
    assert.ok(searches.length <= 4, `${searches.length} searches`);
  });

  describe('for a sure track in the wrong one of two corridors', () => {
    const corridor = (y, extras) => [
      ...worldOf([
        [-4, y - 2.2, 60, y - 2],
        [-4, y + 2, 60, y + 2.2],
        [-4.2, y - 2, -4, y + 2],
      ]).bodies,
      ...Array.from({ length: 20 }, (_, i) => box([0.6, 0.6, 2], 3 * i + Math.sin(i * i), y + 1.7, 0)),
      ...extras.map((x) => box([1.5, 0.5, 2], x, y - 1.75, 0)),
    ];
    let twins;
    before(async () => (twins = await siteOf({ bodies: [...corridor(0, [24, 28, 33, 37, 42]), ...corridor(10, [])] })));

    const costs = {
      little: (result) => result,
      'all that is allowed': (result) => ({ ...result, nodesExpanded: 1e9 }),
    };
    for (const [name, alter] of Object.entries(costs)) {
      it(`end its trust before the second thing that differs is passed, if each costs ${name}`, () => {
        const actions = { 3: ({ localizer }) => localizer.setInitialPose(at(3, 10)) };
        const { rows } = driveCounting(twins, { route: (t) => at(t, 0), seconds: 36, actions }, alter);
        assert.ok(during(rows, 4, 10).every(({ metres, confidence }) => confidence >= 60 && metres > 9));
        assert.ok(during(rows, 28).every(({ metres, confidence }) => confidence < 60 || metres < 0.1));
      });
    }
  });
});
