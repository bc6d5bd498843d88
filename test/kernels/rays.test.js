import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  add,
  cross,
  dot,
  fromRollPitchYaw,
  IDENTITY,
  norm,
  rotate,
  scale,
  subtract,
  transformPoint,
  unit,
} from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { Lidar } from '../../dist/sim/lidar.js';
import { RayCaster } from '../../dist/sim/ray-caster.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';

const vector = (random, size) => [
  random.uniform(-size, size),
  random.uniform(-size, size),
  random.uniform(-size, size),
];
const randomPose = (random, size) => ({
  position: vector(random, size),
  orientation: fromRollPitchYaw(...vector(random, 3)),
});
const vertexOf = ({ vertices }, index) => [...vertices.subarray(index * 3, index * 3 + 3)];

function soup(random, count) {
  const corners = Array.from({ length: count }, () => {
    const centre = vector(random, 2);
    const size = random.uniform(0.05, 2);
    return [0, 1, 2].flatMap(() => add(centre, vector(random, size)));
  });
  return { vertices: Float32Array.from(corners.flat()), indices: Uint32Array.from({ length: count * 3 }, (_, i) => i) };
}

const trianglesAt = ({ bodies }, seconds) =>
  bodies.flatMap(({ mesh, worldFromBody, retro }) => {
    const pose = typeof worldFromBody === 'function' ? worldFromBody(seconds) : worldFromBody;
    const corner = (i) => transformPoint(pose, vertexOf(mesh, mesh.indices[i]));
    return Array.from({ length: mesh.indices.length / 3 }, (_, i) => ({
      corners: [0, 1, 2].map((k) => corner(i * 3 + k)),
      retro,
    }));
  });

/** Möller and Trumbore's test on every triangle, in doubles. Undefined where an edge is too near to call. */
function bruteForce(triangles, origin, direction) {
  let nearest = { range: Infinity, retro: 0 };
  for (const {
    corners: [a, b, c],
    retro,
  } of triangles) {
    const [ab, ac, s] = [subtract(b, a), subtract(c, a), subtract(origin, a)];
    const [p, q] = [cross(direction, ac), cross(s, ab)];
    const [u, v, range] = scale([dot(s, p), dot(direction, q), dot(ac, q)], 1 / dot(ab, p));
    const inside = Math.min(u, v, 1 - u - v);
    if (Math.abs(inside) < 1e-3) return undefined;
    if (inside > 0 && range > 0 && range < nearest.range) nearest = { range, retro };
  }
  return nearest;
}

function assertSameRange(actual, expected) {
  if (expected === Infinity) assert.equal(actual, Infinity);
  else assertClose(actual, expected, 2e-4, 'range');
}

/** A closed, bumpy surface about the origin. */
function blob(random, radius, rows = 12, columns = 16) {
  const vertices = [0, 0, radius];
  for (let row = 1; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const turn = fromRollPitchYaw(0, (row * Math.PI) / rows, (column * 2 * Math.PI) / columns);
      vertices.push(...rotate(turn, [0, 0, radius * random.uniform(0.9, 1.1)]));
    }
  }
  vertices.push(0, 0, -radius);
  const at = (row, column) => (row === 0 ? 0 : 1 + (row - 1) * columns + (row === rows ? 0 : column % columns));
  const indices = [];
  for (let row = 0; row < rows; row++) {
    for (let i = 0; i < columns; i++) {
      indices.push(at(row, i), at(row + 1, i), at(row + 1, i + 1), at(row, i), at(row + 1, i + 1), at(row, i + 1));
    }
  }
  return { vertices: Float32Array.from(vertices), indices: Uint32Array.from(indices) };
}

describe('the ray kernel', () => {
  it('equals brute force for packets and single rays, among still and moving bodies, from a moving sensor', () => {
    let hits = 0;
    const check = (seed, triangleCount, spread) => {
      const random = new Random(seed);
      const mesh = soup(random, triangleCount);
      const drift =
        ({ position, orientation }, velocity) =>
        (t) => ({ position: add(position, scale(velocity, t - 3)), orientation });
      const bodies = [1, 2, 3, 4].map((retro) => {
        const pose = randomPose(random, 3);
        return { name: 'soup', mesh, retro, worldFromBody: retro > 2 ? drift(pose, vector(random, 4)) : pose };
      });
      const sensorAt = drift(randomPose(random, 2), vector(random, 5));
      const spec = {
        azimuths: { count: 37, min: -spread, max: spread },
        elevations: { count: 5, min: -0.4, max: 0.4 },
        rateHz: 10,
        minRangeMetres: 0,
        maxRangeMetres: 100,
      };
      const sweep = new Lidar({ world: { bodies }, spec, noise: false }).sweep(sensorAt, 3);
      const caster = new RayCaster({ bodies });
      sweep.offsetSeconds.forEach((offset, column) => {
        const triangles = trianglesAt({ bodies }, 3 + offset);
        const { position, orientation } = sensorAt(3 + offset);
        for (let ray = column; ray < sweep.ranges.length; ray += 37) {
          const direction = rotate(orientation, sweep.directions.subarray(ray * 3, ray * 3 + 3));
          const expected = bruteForce(triangles, position, direction);
          if (!expected) continue;
          assertSameRange(sweep.ranges[ray], expected.range);
          assertSameRange(caster.range(position, direction, 100, 3 + offset), expected.range);
          assert.equal(sweep.intensities[ray], expected.retro);
          if (expected.range < Infinity) hits++;
        }
      });
    };
    fc.assert(
      fc.property(fc.integer(), fc.integer({ min: 1, max: 40 }), fc.constantFrom(0.05, 0.4, 3), check),
      seeded(40),
    );
    assert.ok(hits > 1000, `only ${hits} rays hit anything`);
  });

  it('gives the same ranges for many instances of one mesh as for copies of it', () => {
    const random = new Random(1);
    const mesh = soup(random, 600);
    const shared = Array.from({ length: 100 }, () => ({
      name: 'soup',
      mesh,
      retro: 0,
      worldFromBody: randomPose(random, 30),
    }));
    const instances = new RayCaster({ bodies: shared });
    const copies = new RayCaster({ bodies: shared.map((body) => ({ ...body, mesh: { ...mesh } })) });
    for (let i = 0; i < 1000; i++) {
      const ray = [vector(random, 30), unit(vector(random, 1))];
      assertSameRange(instances.range(...ray), copies.range(...ray));
    }
  });

  it('lets no ray out of a closed surface through a shared edge or corner', () => {
    const check = (seed, radius) => {
      const random = new Random(seed);
      const mesh = blob(random, radius);
      const caster = new RayCaster({ bodies: [{ name: 'blob', mesh, retro: 0, worldFromBody: IDENTITY }] });
      const origin = vector(random, radius / 10).map(Math.fround);
      for (let i = 0; i + 1 < mesh.indices.length; i += i % 3 === 1 ? 2 : 1) {
        const [a, b] = [vertexOf(mesh, mesh.indices[i]), vertexOf(mesh, mesh.indices[i + 1])];
        for (const target of [a, add(a, scale(subtract(b, a), random.uniform()))]) {
          const toTarget = subtract(target, origin);
          assertClose(caster.range(origin, unit(toTarget)), norm(toTarget), radius * 1e-4, 'range');
        }
      }
    };
    fc.assert(fc.property(fc.integer(), fc.constantFrom(0.1, 5, 400), check), seeded(30));
  });

  it('sees nothing in an empty world, and passes over broken triangles', () => {
    assert.equal(new RayCaster({ bodies: [] }).range([0, 0, 0], [1, 0, 0]), Infinity);
    const vertices = Float32Array.of(2, -1, -1, 2, 1, -1, 2, 0, 1, NaN, 0, 0, 1, 0, 0);
    const mesh = { vertices, indices: Uint32Array.of(0, 1, 3, 4, 4, 4, 0, 1, 99, 0, 1, 2) };
    const nothing = { vertices, indices: new Uint32Array(0) };
    const bodies = [
      { mesh, worldFromBody: IDENTITY },
      { mesh: nothing, worldFromBody: () => IDENTITY },
    ];
    assert.equal(new RayCaster({ bodies }).range([0, 0, 0], [1, 0, 0]), 2);
  });

  it('takes thousands of triangles that lie in one place', () => {
    const vertices = Float32Array.of(2, -1, -1, 2, 1, -1, 2, 0, 1);
    const mesh = { vertices, indices: Uint32Array.from({ length: 15_000 }, (_, i) => i % 3) };
    assert.equal(new RayCaster({ bodies: [{ mesh, worldFromBody: IDENTITY }] }).range([0, 0, 0], [1, 0, 0]), 2);
  });
});
