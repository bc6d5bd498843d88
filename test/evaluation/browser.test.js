/* global CanvasRenderingContext2D, document, requestAnimationFrame */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readMap, writeMap } from '../../dist/formats/map-file.js';
import { describeInBrowser } from '../support/browser.js';
import { replay } from '../support/commands.js';
import { comparedRun } from '../support/compared-run.js';
import { scratchFolder } from '../support/environment.js';
import { truePose } from '../support/flat-robot.js';

const [SCAN_COLOUR, OTHER_COLOUR, CLEARED_COLOUR] = [
  [0x25, 0x63, 0xeb],
  [0xc0, 0x26, 0xd3],
  [0xf4, 0x3f, 0x5e],
];
const MARKUP = '<img src=x onerror=console.error(1)>';
const KIDNAPPED = (t) => truePose(t < 1.5 ? t : t + 7);

/** The map's pixels that have the colour, and the share of them that are beside a wall. */
const pixelsOf = (page, colour) =>
  page.evaluate(async (wanted) => {
    const canvas = document.getElementById('map');
    async function redraw() {
      document.getElementById('slider').dispatchEvent(new Event('input'));
      await new Promise((resolve) => requestAnimationFrame(resolve));
      return canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
    }
    // The scan's dots hide the walls under them.
    const { arc } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.arc = () => {};
    const bare = await redraw();
    CanvasRenderingContext2D.prototype.arc = arc;
    const data = await redraw();
    const found = [];
    for (let at = 0; at < data.length; at += 4)
      if (wanted.every((level, i) => Math.abs(data[at + i] - level) < 12)) found.push(at / 4);
    const ring = [-2, 0, 2].flatMap((x) => [-2, 0, 2].map((y) => x + y * canvas.width));
    const isWall = (pixel) => bare[4 * pixel + 3] === 255 && bare[4 * pixel + 2] < 110;
    return { found, onWalls: found.filter((pixel) => ring.some((step) => isWall(pixel + step))).length / found.length };
  }, colour);

describeInBrowser('report.html in Chromium', (openReport) => {
  let page;
  const open = async ({ bag, map }, ...flags) => (page = await openReport(replay(bag, map, flags).out));
  const text = (selector) => page.locator(selector).textContent();
  const titles = () => page.locator('#charts h2').allTextContents();

  it('moves the scan with the slider, and goes to an event, a time on a chart and the end', async () => {
    const run = await comparedRun(['amclTf'], { poseAt: KIDNAPPED });
    await open(run, '--reference', run.tum);
    assert.deepEqual(await titles(), ['Position error', 'Confidence and fit', 'Latency']);
    assert.match(await text('#accuracy'), /scanlock.*tf \(map to base_link\)/);
    assert.ok((await pixelsOf(page, OTHER_COLOUR)).found.length > 50);

    const atStart = await pixelsOf(page, SCAN_COLOUR);
    await page.locator('#slider').fill('1');
    assert.equal(await text('#time'), '0:01.0');
    assert.notDeepEqual((await pixelsOf(page, SCAN_COLOUR)).found, atStart.found);
    await page.locator('#slider').press('ArrowRight');
    assert.equal(await text('#time'), '0:01.1');

    const event = page.locator('#events button', { hasText: 'relocated' });
    await event.click();
    assert.equal(await text('#time'), await event.locator('.soft').textContent());
    assert.equal(await event.getAttribute('aria-current'), 'true');
    assert.match(await text('#readout'), new RegExp(`tracking.*at ${Math.floor(KIDNAPPED(2).position[0])}\\.`));

    const chart = page.locator('.u-over').first();
    await chart.click({ position: { x: (await chart.boundingBox()).width * (2.5 / 2.9), y: 10 } });
    assert.equal(await text('#time'), '0:02.5');
    await page.locator('#play').click();
    await page.locator('#time', { hasText: '0:02.9' }).waitFor();
  });

  it('lays the scan on the walls of a rotated map at UTM coordinates, and pans and zooms', async () => {
    await open(await comparedRun([], { mapFromFlat: { x: 512_345.678, y: 5_412_345.678, yaw: 0.6 } }));
    assert.deepEqual(await titles(), ['Confidence and fit', 'Latency']);
    const fitted = await pixelsOf(page, SCAN_COLOUR);
    assert.ok(fitted.found.length > 200 && fitted.onWalls > 0.7, `${fitted.onWalls} of the scan is on walls`);

    const { x, y } = await page.locator('#map').boundingBox();
    await page.mouse.move(x + 300, y + 200);
    await page.mouse.down();
    await page.mouse.move(x + 320, y + 200);
    await page.mouse.up();
    const panned = await pixelsOf(page, SCAN_COLOUR);
    assert.equal(panned.found[0], fitted.found[0] + 20);
    await page.mouse.wheel(0, -100);
    await page.locator('#zoom-in').click();
    const zoomed = await pixelsOf(page, SCAN_COLOUR);
    assert.ok(zoomed.found[0] !== panned.found[0] && zoomed.onWalls > 0.7);
  });

  it('shows where the map is stale, until that is switched off', async () => {
    const run = await comparedRun();
    const grid = await readMap(run.map);
    const partition = (cell) => Math.floor(cell / grid.width) === 120 && Math.abs((cell % grid.width) - 60) <= 10;
    await writeMap(run.map, { ...grid, cells: grid.cells.map((value, cell) => (partition(cell) ? 100 : value)) });
    await open(run);
    assert.match(await text('#legend'), /seen but not mapped: 0\.0 m.*mapped but seen through: 1\.1 m/);
    assert.ok((await pixelsOf(page, CLEARED_COLOUR)).found.length > 50);
    await page.locator('#stale').click();
    assert.equal((await pixelsOf(page, CLEARED_COLOUR)).found.length, 0);
  });

  it('shows names as text', async () => {
    const scanTopic = `/</script><!--${MARKUP}$&`;
    const run = await comparedRun(['amclTf'], { name: MARKUP, scanTopic, base: MARKUP });
    await open(run, '--reference', run.tum);
    assert.equal(await text('h1'), `${MARKUP}.mcap`);
    assert.ok((await text('#details')).includes(scanTopic) && (await text('#legend')).includes(MARKUP));
    assert.equal(await page.locator('img').count(), 0);
  });

  it('opens for a run with no pose', async () => {
    const params = join(scratchFolder(), 'blind.yaml');
    writeFileSync(params, 'amcl: { ros__parameters: { laser_max_range: 0.2 } }');
    await open(await comparedRun(['truthTopic']), '--params', params);
    await page.locator('#slider').fill('2');
    await page.locator('#fit-path').click();
    assert.match(await text('#readout'), /searching/);
    assert.doesNotMatch(await page.locator('body').innerText(), /NaN|undefined|null/);
  });
});
