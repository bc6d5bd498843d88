import { ExtrudeGeometry, Shape, Vector2 } from 'three';
import type { TriangleMesh } from '../../geometry/mesh.js';
import { type Point2, type Segment, windingsAround } from '../../sim/mapping/slice.js';
import { mergeMeshes } from '../../sim/shapes.js';
import type { Tag } from './xml.js';

/** Outlines raised from z = 0 to their <height>. One that lies inside another is a hole in it. */
export function extrudePolylines(polylines: readonly Tag[]): TriangleMesh {
  const outlines = polylines.map((tag) => {
    const points = tag.all('point').map((point): Point2 => {
      const [x, y] = point.numbers(2);
      return [x, y];
    });
    if (points.length < 3) throw tag.error('needs at least three <point> elements');
    const edges = points.map((point, i): Segment => [point, points[(i + 1) % points.length]]);
    return { tag, points, edges, shape: new Shape(points.map(([x, y]) => new Vector2(x, y))) };
  });
  const around = outlines.map((inner) =>
    outlines.filter(
      (outer) => outer !== inner && inner.points.every((point) => windingsAround(outer.edges, point)[0] !== 0),
    ),
  );
  const meshes = outlines.flatMap((outline, i) => {
    if (around[i].length % 2 === 1) return [];
    const holes = outlines.filter((_, j) => around[j].length === around[i].length + 1 && around[j].includes(outline));
    outline.shape.holes.push(...holes.map((hole) => hole.shape));
    const solid = new ExtrudeGeometry(outline.shape, { depth: outline.tag.numberAt('height', 1), bevelEnabled: false });
    const vertices = Float32Array.from(solid.getAttribute('position').array);
    if (!vertices.every(Number.isFinite)) throw outline.tag.error('is too large');
    return [{ vertices, indices: new Uint32Array(vertices.length / 3).map((_, corner) => corner) }];
  });
  return mergeMeshes(meshes);
}
