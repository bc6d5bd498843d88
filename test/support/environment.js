import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** fast-check settings that make every run the same. */
export const seeded = (numRuns = 100) => ({ seed: 20160516, numRuns });

export const dataPath = (...parts) => resolve(process.env.SCANLOCK_DATA ?? '', ...parts);

/** A suite that is listed as skipped, with the reason, where `reason` is set. */
export function describeUnless(reason, title, body) {
  if (reason) describe(title, () => it(`skipped: ${reason}`));
  else describe(title, body);
}

export function describeWithData(title, body) {
  const present = process.env.SCANLOCK_DATA && existsSync(dataPath('cases'));
  describeUnless(!present && 'SCANLOCK_DATA does not name the public data folder', title, body);
}

/** An empty folder that is removed at exit. */
export function scratchFolder() {
  if (!scratchRoot) {
    scratchRoot = mkdtempSync(join(tmpdir(), 'scanlock-test-'));
    process.on('exit', () => rmSync(scratchRoot, { recursive: true, force: true }));
  }
  return mkdtempSync(join(scratchRoot, 'case-'));
}
let scratchRoot;

/** Writes the files into a new folder and returns the path of the first. */
export function saved(contentByName) {
  const folder = scratchFolder();
  const paths = Object.entries(contentByName).map(([name, content]) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  });
  return paths[0];
}

/** Runs the built command as a user would. */
export const scanlock = (args, options = {}) =>
  spawnSync(process.execPath, [join(ROOT, 'dist/cli/main.js'), ...args], {
    encoding: 'utf8',
    maxBuffer: 1 << 28,
    ...options,
  });

// Prepared maps are cached, and tests keep out of the user's own cache.
process.env.XDG_CACHE_HOME = scratchFolder();
