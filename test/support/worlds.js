import { readWorld } from '../../dist/formats/world/world-file.js';
import { transformPoints } from '../../dist/geometry/cloud.js';
import { boundsOf } from '../../dist/sim/scene.js';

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
