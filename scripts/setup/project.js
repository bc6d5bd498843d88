import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readIfThere, run, say } from './commands.js';

// In dist/, so that any other build removes it.
const BUILD_STAMP = 'dist/.sources-sha256';

const readJson = (path) => JSON.parse(readIfThere(path) ?? '{}');

export function checkNode({ engines } = readJson('package.json')) {
  const oldest = engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    throw new Error(`Node.js ${oldest} or later is needed, and ${process.execPath} is ${process.versions.node}`);
  }
}

/** Optional packages may be absent, but not at another version. */
export function packagesAreCurrent() {
  return Object.entries(readJson('package-lock.json').packages).every(([path, { version, optional }]) => {
    const installed = readJson(join(path, 'package.json')).version;
    return path === '' || installed === version || (optional && !installed);
  });
}

/** No install script runs: gl is compiled once its system packages are there, and rclnodejs by colcon. */
export function installPackages() {
  say('installing the npm packages');
  run('npm', [
    'install',
    '--no-save',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ]);
}

export function digestOf(folder, paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    const full = join(folder, path);
    // Editors leave dangling links as lock files.
    const entry = statSync(full, { throwIfNoEntry: false });
    if (entry?.isDirectory()) for (const name of readdirSync(full).sort()) add(join(path, name));
    else if (entry) hash.update(path).update(readFileSync(full));
  };
  paths.forEach(add);
  return hash.digest('hex');
}

export function buildIfStale() {
  const digest = digestOf('.', ['src', 'scripts/build.js', 'tsconfig.json', 'package-lock.json']);
  if (readIfThere(BUILD_STAMP) === digest) return;
  say('building');
  run(process.execPath, ['scripts/build.js']);
  writeFileSync(BUILD_STAMP, digest);
}
