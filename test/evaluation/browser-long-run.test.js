/* global document, getComputedStyle, requestAnimationFrame, scrollY */
import assert from 'node:assert/strict';
import { assertClose } from '../support/assertions.js';
import { describeInBrowser } from '../support/browser.js';
import { longRun, LOST, SCANS, WORST, WRONG } from '../support/long-run.js';

const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };
const [LINE_COLOUR, ROBOT_COLOUR] = [
  [0x25, 0x63, 0xeb],
  [0x0f, 0x17, 0x2a],
];

describeInBrowser("a long run's report in Chromium", (openReport) => {
  let run, page;
  before(async () => (run = await longRun()));
  const open = async (options) => (page = await openReport(run.folder, options));

  const text = (selector) => page.locator(selector).textContent();
  const scanShown = async () => Number(/[\d,]+/.exec(await text('#scan'))[0].replace(',', '')) - 1;
  const event = (kind) => page.locator('#events button', { has: page.locator(`.chip:text-is("${kind}")`) }).first();
  const drawn = () =>
    page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

  /** Where a scan is on the page, in a chart that shows the whole run. */
  async function onChart(scan, chart = 0) {
    const { x, y, width, height } = await page.locator('.u-over').nth(chart).boundingBox();
    return [x + (width * scan) / (SCANS - 1), y + height / 2];
  }

  async function drag([x, y], pixels) {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + pixels, y, { steps: Math.min(4, pixels) });
    await page.mouse.up();
  }

  /** The columns of a canvas, in pixels of the page, that have something like the colour. */
  async function columnsWith(selector, colour, tolerance) {
    await drawn();
    return page
      .locator(selector)
      .first()
      .evaluate(
        (canvas, [wanted, within]) => {
          const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
          const { left, width } = canvas.getBoundingClientRect();
          const columns = new Set();
          for (let at = 0; at < data.length; at += 4)
            if (data[at + 3] > 0 && wanted.every((level, i) => Math.abs(data[at + i] - level) < within))
              columns.add(left + (((at / 4) % canvas.width) * width) / canvas.width);
          return [...columns].sort((a, b) => a - b);
        },
        [colour, tolerance],
      );
  }

  /** The leftmost edge of the map's floor, and its width. */
  async function floorSpan() {
    const columns = await columnsWith('#map', [255, 255, 255], 1);
    return [columns[0], columns.at(-1) - columns[0]];
  }

  async function pinch(selector, fromPixels, toPixels) {
    await page.locator(selector).first().scrollIntoViewIfNeeded();
    const { x, y, width, height } = await page.locator(selector).first().boundingBox();
    const fingers = (apart) =>
      [-1, 1].map((side, id) => ({ id, x: x + (width + side * apart) / 2, y: y + height / 2 }));
    const screen = await page.context().newCDPSession(page);
    await screen.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: fingers(fromPixels) });
    for (const apart of [(fromPixels + toPixels) / 2, toPixels])
      await screen.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: fingers(apart) });
    await screen.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    await drawn();
  }

  it('steps through every scan around a kidnapping, and says where it is thinned', async () => {
    await open();
    await event('lost').click();
    assert.equal(await scanShown(), LOST.from);
    const [first, count] = [LOST.from - 40, LOST.until - LOST.from + 80];
    const steps = await page.evaluate((forward) => {
      for (let i = 0; i < 40; i++) document.getElementById('back').click();
      return Array.from({ length: forward }, () => {
        const shown = ['scan', 'kept'].map((id) => document.getElementById(id).textContent).join(': ');
        document.getElementById('forward').click();
        return shown;
      });
    }, count);
    const expected = (_, i) => `Scan ${(first + i + 1).toLocaleString('en-US')} of 12,001: Every scan is kept here.`;
    assert.deepEqual(steps, Array.from({ length: count }, expected));

    await page.locator('#slider').fill('500');
    const [before, stride] = [
      await scanShown(),
      Number(/^Thinned here to about 1 scan in (\d+)/.exec(await text('#kept'))[1]),
    ];
    for (let i = 0; i < 10; i++) await page.locator('#slider').press('ArrowRight');
    assertClose(await scanShown(), before + 10 * stride, stride);
  });

  it("goes to the very scan of the worst error or a wrong pose, and shows only the metrics' errors", async () => {
    await open();
    assertClose(run.metrics.accuracy.ape.metres.max, WORST.metres, 1e-9);
    const shown = async () => [await scanShown(), /error (.*?m)/.exec(await text('#readout'))?.[1]];
    await page.locator('#worst').click();
    assert.deepEqual(await shown(), [WORST.scan, '1.23 m']);
    await page.locator('#forward').click();
    assert.deepEqual(await shown(), [WORST.scan + 1, undefined]);
    await event('wrong').click();
    assert.deepEqual(await shown(), [WRONG.scan, '71.0 cm']);
    const [x, y] = await onChart(WORST.scan);
    await page.mouse.click(x + 2, y);
    assert.deepEqual(await shown(), [WORST.scan, '1.23 m']);
  });

  it('takes a click that slips by a pixel as a click, and offers a way back from a zoom', async () => {
    await open();
    const pixelScans = SCANS / (await page.locator('.u-over').first().boundingBox()).width;
    await drag(await onChart(5000, 1), 1);
    assertClose(await scanShown(), 5000, 2 * pixelScans);
    assert.ok(await page.locator('#whole-run').isHidden());

    const [from, to] = [await onChart(7000, 1), await onChart(8000, 1)];
    await drag(from, Math.round(to[0] - from[0]));
    assertClose(await scanShown(), 5000, 2 * pixelScans);
    await page.mouse.click(...(await onChart(SCANS / 2, 2)));
    assertClose(await scanShown(), 7500, 2 * pixelScans);
    await page.locator('#whole-run').click();
    await page.mouse.click(...(await onChart(SCANS / 2, 2)));
    assertClose(await scanShown(), SCANS / 2, 2 * pixelScans);
    assert.ok(await page.locator('#whole-run').isHidden());
  });

  it('leaves a gap in the error line where there is no pose', async () => {
    await open();
    const columns = await columnsWith('.uplot canvas', LINE_COLOUR, 25);
    const [[start], [from], [until]] = [await onChart(0), await onChart(LOST.from), await onChart(LOST.until)];
    const between = (low, high) => columns.filter((x) => x > low && x < high).length;
    assert.equal(between(from + 2, until - 2), 0);
    assertClose(between(start, from), from - start, 2);
  });

  it('keeps the current event lit and in view while it plays, without moving the page', async () => {
    await open(PHONE);
    await page.locator('#slider').fill('1110');
    await page.locator('#speed').selectOption('16');
    const scrolled = await page.evaluate(() => scrollY);
    const seen = await page.evaluate(async () => {
      const [play, list, states] = [document.getElementById('play'), document.getElementById('events'), []];
      for (play.click(); play.textContent === 'Pause';) {
        await new Promise(requestAnimationFrame);
        const lit = list.querySelector('[aria-current]');
        const [outer, inner] = [list, lit].map((each) => each.getBoundingClientRect());
        const inView = inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
        states.push({ scan: document.getElementById('scan').textContent, lit: lit.textContent, inView });
      }
      return states;
    });
    for (const { scan, lit, inView } of seen) {
      const index = Number(/[\d,]+/.exec(scan)[0].replace(',', '')) - 1;
      assert.ok(lit.endsWith(`At scan ${index - (index % 20) + 1}.`) && inView, `${scan}: ${lit}, ${inView}`);
    }
    assert.deepEqual([await scanShown(), await page.evaluate(() => scrollY)], [SCANS - 1, scrolled]);
  });

  it('fits a phone, steps by its buttons, and zooms the map and the charts by a pinch', async () => {
    await open(PHONE);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
    for (const button of ['#forward', '#forward', '#back']) {
      const { width, height } = await page.locator(button).boundingBox();
      assert.ok(width >= 40 && height >= 40);
      await page.locator(button).tap();
    }
    assert.equal(await scanShown(), 1);

    const [, width] = await floorSpan();
    await pinch('#map', 200, 100);
    assertClose((await floorSpan())[1], width / 2, 5);
    assert.equal(await scanShown(), 1);

    await pinch('.u-over >> nth=1', 50, 200);
    await page.touchscreen.tap(...(await onChart(SCANS / 4, 1)));
    assertClose(await scanShown(), (7 / 16) * SCANS, 100);
    assert.ok(await page.locator('#whole-run').isVisible());
  });

  it('stops following at a pan, and then leaves the view alone, even with the robot out of it', async () => {
    await open();
    await page.locator('#follow').click();
    await page.locator('#play').click();
    const { x, y, width, height } = await page.locator('#map').boundingBox();
    await drag([x + 20, y + height / 2], Math.round(width / 2 + 150));
    assert.equal(await page.locator('#follow').getAttribute('aria-pressed'), 'false');
    const [panned, scan] = [(await floorSpan())[0], await scanShown()];
    while ((await scanShown()) < scan + 20) await drawn();
    assert.equal((await floorSpan())[0], panned);
    assert.ok(!(await columnsWith('#map', ROBOT_COLOUR, 2)).some((column) => Math.abs(column - x - width / 2) < 20));
  });

  it('has chips of high contrast, and no angle of minus zero', async () => {
    await open();
    assert.match(await text('#readout'), /, 0°$/);
    const pairs = await page.evaluate(() => {
      const chip = document.querySelector('.chip');
      return ['tracking', 'degraded', 'searching', 'relocated', 'worst'].map((kind) => {
        chip.className = `chip ${kind}`;
        return [getComputedStyle(chip).color, getComputedStyle(chip).backgroundColor];
      });
    });
    // WCAG 2's formula, and its least ratio for small text.
    const linear = (level) => ((level / 255 + 0.055) / 1.055) ** 2.4;
    const luminance = (colour) =>
      colour.match(/\d+/g).reduce((sum, level, i) => sum + [0.2126, 0.7152, 0.0722][i] * linear(level), 0.05);
    for (const [ink, ground] of pairs) assert.ok(luminance(ink) / luminance(ground) >= 4.5, ground);
  });
});
