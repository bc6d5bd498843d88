import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

export function quantile(values, q) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(q * values.length))];
}

/** Runs `work` and returns its result with the wall and CPU milliseconds it took. */
export function timed(work) {
  const [wallStart, cpuStart] = [performance.now(), process.cpuUsage()];
  const result = work();
  const { user, system } = process.cpuUsage(cpuStart);
  return { result, ms: performance.now() - wallStart, cpuMs: (user + system) / 1000 };
}

export const peakMegabytes = () => process.resourceUsage().maxRSS / 1024;

/** A path in the public data, or undefined after saying that `what` is skipped. */
export function dataOrSkip(what, ...parts) {
  const path = resolve(process.env.SCANLOCK_DATA ?? '', ...parts);
  if (process.env.SCANLOCK_DATA && existsSync(path)) return path;
  console.log(`Skipped ${what}: SCANLOCK_DATA does not name the public data folder.\n`);
  return undefined;
}

/** A case's grid, or else its point map. */
export const mapIn = (folder) => ['map.yaml', 'map.pcd'].map((file) => resolve(folder, file)).find(existsSync);

/** Prints Markdown, with the keys of the first row as its columns. */
export function printTable(title, rows) {
  const columns = Object.keys(rows[0]);
  const text = (value) =>
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(3)) : value;
  const lines = [columns, columns.map(() => '---'), ...rows.map((row) => columns.map((name) => text(row[name]) ?? ''))];
  console.log(`### ${title}\n\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`);
}
