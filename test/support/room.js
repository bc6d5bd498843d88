import { boxMesh } from '../../dist/sim/shapes.js';

const [LOW, HIGH] = [
  [-5, -4, 0],
  [5, 4, 3],
];

const { vertices, indices } = boxMesh([10, 8, 3]);
const triples = (values) => Array.from({ length: values.length / 3 }, (_, i) => [...values.slice(3 * i, 3 * i + 3)]);

/** A mesh file of an empty room, 10 x 8 x 3 m, with the middle of its floor at the origin. */
export const ROOM_OBJ = [
  ...triples(vertices).map(([x, y, z]) => `v ${x} ${y} ${z + 1.5}`),
  ...triples(indices).map((corners) => `f ${corners.map((index) => index + 1).join(' ')}`),
].join('\n');

/** The closed-form range inside that room. */
export function roomRange(origin, azimuth, elevation) {
  const direction = [
    Math.cos(elevation) * Math.cos(azimuth),
    Math.cos(elevation) * Math.sin(azimuth),
    Math.sin(elevation),
  ];
  return Math.min(...direction.map((part, axis) => Math.abs(((part > 0 ? HIGH : LOW)[axis] - origin[axis]) / part)));
}
