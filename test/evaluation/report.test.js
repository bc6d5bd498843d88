import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { decode } from 'fast-png';
import { Evaluation } from '../../dist/evaluation/evaluation.js';
import { pictureOf } from '../../dist/evaluation/report/map-picture.js';
import { RunClock } from '../../dist/evaluation/run-clock.js';
import { pointsInBase } from '../../dist/evaluation/scan-points.js';
import { fromPlanar, IDENTITY } from '../../dist/geometry/pose.js';
import { record } from '../../dist/runtime/recording/recording.js';
import { assertClose } from '../support/assertions.js';
import { scratchFolder } from '../support/environment.js';
import { flatGrid } from '../support/flat-robot.js';

function brightnessIn({ url, pixelMetres, mapFromPicture }) {
  const { data, width, palette } = decode(Buffer.from(url.split(',')[1], 'base64'));
  const pixel = (metres, axis) => Math.floor((metres - mapFromPicture[axis]) / pixelMetres);
  return (x, y) => palette[data[pixel(y, 'y') * width + pixel(x, 'x')]][1];
}

describe("the report's data", () => {
  it('stays small over a long run, and keeps its one spike and the scan of its one loss', async () => {
    const [folder, scans, odd] = [scratchFolder(), 100_000, 77_777];
    const evaluation = new Evaluation({
      title: '',
      details: '',
      mapSource: async () => flatGrid(),
      poses: {},
      health: { frame: 'base_link' },
    });
    const sweep = { points: new Float32Array(3 * 720).fill(1), baseFromSensor: IDENTITY, planar: true };
    await record({ folder, recorders: [evaluation.recorder] }, async (observer) => {
      for (let scan = 0; scan < scans; scan++) {
        const [stamp, mapFromBase] = [scan / 10, fromPlanar({ x: scan / 777, y: scan / 999, yaw: 0 })];
        const estimate =
          scan === odd
            ? { state: 'searching', confidence: 3 }
            : { state: 'tracking', confidence: 90, motion: { mapFromBase } };
        if (scan % 10 === 0) observer.event({ stamp, kind: 'sensor', message: 'Chatter. '.repeat(200) });
        if (scan === odd) observer.event({ stamp, kind: 'lost', message: 'Lost.' });
        observer.scan({ stamp, estimate, ms: scan === odd ? 500 : 1, sweep, hypotheses: () => [mapFromBase] });
      }
    });
    const path = join(folder, 'report.html');
    assert.ok(statSync(path).size < 10e6);
    const { timeline, frames, events, eventsLeftOut } = JSON.parse(
      /id="data">(.*?)<\/script>/s.exec(readFileSync(path, 'utf8'))[1],
    );
    assert.deepEqual([Math.max(...timeline.ms), Math.min(...timeline.confidence)], [500, 3]);
    const kept = new Set(frames.map(({ stamp }) => Math.round(10 * stamp)));
    for (let scan = odd - 40; scan <= odd + 40; scan++) assert.ok(kept.has(scan), `scan ${scan}`);
    assert.ok(kept.has(scans - 1) && frames.every(({ points }) => points.length > 500));
    assert.ok(events.some(({ kind }) => kind === 'lost'));
    assert.equal(events.length + eventsLeftOut, scans / 10 + 1);
  });

  it('keeps a thin wall in a grid too large to show cell by cell', () => {
    const [width, height] = [20_000, 30];
    const cells = new Int8Array(width * height).map((_, cell) => (cell % width === 10_000 ? 100 : 0));
    const picture = pictureOf({
      kind: 'grid',
      width,
      height,
      cellMetres: 1,
      mapFromGrid: { x: 0, y: 0, yaw: 0 },
      cells,
    });
    assert.ok(picture.pixelMetres > 1);
    assert.ok(brightnessIn(picture)(10_000.5, 15) < 80 && brightnessIn(picture)(10_010, 15) === 255);
  });

  it("shows a point map's wall under its roof, with no holes, in spite of a stray point", () => {
    const points = [1e5, 0, 0];
    for (let u = 0; u < 100; u++)
      for (let v = 0; v < 100; v++) points.push(u / 10, v / 10, 0, u / 10, v / 10, 3, 5, u / 10, 0.03 * v);
    const brightness = brightnessIn(
      pictureOf({ kind: 'points', origin: [5e5, 4e6, 0], points: Float32Array.from(points) }),
    );
    assert.ok(brightness(5e5 + 5, 4e6 + 5) < 100);
    for (let x = 1; x < 4; x += 0.03) assert.ok(brightness(5e5 + x, 4e6 + 5) > 180);
  });

  it('has a clock that runs on over stamps that loop, leap or stray', () => {
    const clock = new RunClock();
    const seconds = [100, 101, 100.5, 102, 50, 51, 2e9, 2e9 + 1].map((stamp) => clock.advance({ stamp, sweep: {} }));
    assert.deepEqual([...seconds, clock.advance({ stamp: 2e9 + 99 })], [0, 1, 1, 2, 2, 3, 3, 4, 4]);
  });

  it('has a clock that keeps time with two LiDARs on clocks of their own', () => {
    const clock = new RunClock();
    for (let t = 0; t <= 10; t++)
      for (const ahead of [0, 2]) clock.advance({ stamp: t + ahead, sweep: { name: `${ahead}` } });
    assert.equal(clock.seconds, 10);
  });

  it('undoes the motion during a sweep', () => {
    const sweep = { points: Float32Array.of(2, 0, 0), offsetSeconds: [0.1], baseFromSensor: IDENTITY };
    const [x, y] = pointsInBase(sweep, { velocityInBase: [1, 0, 0], angularVelocityInBase: [0, 0, 1] }, 10);
    assertClose(x, Math.sin(0.1) + 2 * Math.cos(0.1), 0.01);
    assertClose(y, 1 - Math.cos(0.1) + 2 * Math.sin(0.1), 0.01);
  });
});
