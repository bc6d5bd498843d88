import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../dist/errors.js';
import { readWorld } from '../../dist/formats/world/world-file.js';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { boundsOf } from '../../dist/sim/scene.js';
import { scratchFolder } from './environment.js';

/** Writes files into a new folder, and returns the path of the first. */
export function saved(contentByName) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(contentByName)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return join(folder, Object.keys(contentByName)[0]);
}

export async function loadWorld(path) {
  const warnings = [];
  const { world, lidars } = await readWorld(path, { log: { warn: (message) => warnings.push(message) } });
  return { world, bodies: world.bodies, lidars, warnings };
}

export const sdf = (content) => `<?xml version="1.0"?>\n<sdf version="1.9">\n${content}\n</sdf>`;
export const sdfWorld = (content) => sdf(`<world name="w">${content}</world>`);
export const visual = (geometry = '<box/>', more = '') =>
  `<visual name="v"><geometry>${geometry}</geometry>${more}</visual>`;
export const model = (name, more = '', inLink = visual()) =>
  `<model name="${name}">${more}<link name="l">${inLink}</link></model>`;

/** Low x, y, z and high x, y, z in the world. */
export const worldBounds = ({ mesh, worldFromBody }) => boundsOf(transformPoints(worldFromBody, mesh.vertices));

/** Positive for a closed mesh whose triangles face outwards. */
export function volumeOf({ vertices, indices }) {
  let volume = 0;
  for (let i = 0; i < indices.length; i += 3) {
    const [a, b, c] = [0, 1, 2].map((k) => vertices.subarray(3 * indices[i + k]));
    for (let k = 0; k < 3; k++)
      volume += (a[k] * (b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3])) / 6;
  }
  return volume;
}

export function isOneLine(error, pattern = /./) {
  assert.ok(error instanceof InputError, error.stack);
  assert.doesNotMatch(error.message, /\n/);
  assert.match(error.message, pattern);
  return true;
}

export const refused = (promise, pattern) => assert.rejects(promise, (error) => isOneLine(error, pattern));

/** For a grid that is not turned. */
export const valueAt = ({ cells, width, cellMetres, mapFromGrid }, x, y) =>
  cells[Math.floor((y - mapFromGrid.y) / cellMetres) * width + Math.floor((x - mapFromGrid.x) / cellMetres)];

/** For a grid that is not turned. */
export const obstacleCentres = ({ cells, width, cellMetres, mapFromGrid: { x, y } }) =>
  [...cells.keys()]
    .filter((cell) => cells[cell] === 100)
    .map((cell) => [x + ((cell % width) + 0.5) * cellMetres, y + (Math.floor(cell / width) + 0.5) * cellMetres]);

export const pointsOf = ({ origin, points }) =>
  Array.from({ length: points.length / 3 }, (_, i) => origin.map((offset, axis) => offset + points[3 * i + axis]));
