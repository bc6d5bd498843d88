import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { IN_CI } from '../../scripts/setup/commands.js';
import { describeUnless } from './environment.js';

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const CHROMIUM =
  process.env.CHROMIUM ?? ['chromium', 'google-chrome', 'chromium-browser'].flatMap(onPath).find(existsSync);
const WITHOUT_BROWSER = !CHROMIUM && !IN_CI && 'no Chromium is on PATH or named by CHROMIUM';
const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

/** `body` gets a function that opens a folder's report. A test fails if its page logs an error or fetches anything. */
export function describeInBrowser(title, body) {
  describeUnless(WITHOUT_BROWSER, title, () => {
    const faults = [];
    let browser, page;
    before(async () => {
      assert.ok(CHROMIUM, 'CI needs Chromium');
      const { chromium } = await import('playwright-core');
      browser = await chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
    });
    after(() => browser?.close());
    afterEach(async () => {
      await page?.close();
      assert.deepEqual(faults.splice(0), []);
    });

    body(async (folder, pageOptions) => {
      const url = pathToFileURL(join(folder, 'report.html')).href;
      page = await browser.newPage({ offline: true, ...pageOptions });
      page.on('console', (message) => {
        const isFault = ['error', 'warning'].includes(message.type()) && !/willReadFrequently/.test(message.text());
        if (isFault) faults.push(message.text());
      });
      page.on('pageerror', (error) => faults.push(error.stack));
      page.on('request', (request) => {
        if (request.url() !== url && !request.url().startsWith('data:')) faults.push(request.url());
      });
      await page.goto(url);
      return page;
    });
  });
}
