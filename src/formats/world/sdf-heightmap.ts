import type { TriangleMesh } from '../../geometry/mesh.js';
import type { Vec3 } from '../../geometry/pose.js';
import { InputError } from '../../errors.js';
import { MAX_TREE_ITEMS } from '../../kernels/rays.js';
import { naming, readBytes } from '../files.js';
import { decodeImage } from '../grid/grid-file.js';

/** Elevation models, which Gazebo reads through GDAL. */
export const isElevationModel = (uri: string): boolean => /\.(tiff?|dem|asc|hgt|dt[0-2]|img|vrt|nc)$/i.test(uri);

/** A vertex for each pixel, with white at the full height and the image's top row at +y. */
export async function readHeightmap(path: string, size: Vec3, centre: Vec3): Promise<TriangleMesh> {
  const bytes = await readBytes(path);
  const { width, height, channels, maxValue, samples } = await naming(path, () => decodeImage(bytes));
  const triangles = 2 * (width - 1) * (height - 1);
  if (triangles === 0 || triangles > MAX_TREE_ITEMS) {
    throw new InputError(
      `${path}: ${width} x ${height} pixels make ${triangles} triangles, not 2 to ${MAX_TREE_ITEMS}`,
    );
  }
  const vertices = new Float32Array(3 * width * height);
  const indices = new Uint32Array(3 * triangles);
  for (let row = 0, pixel = 0, corner = 0; row < height; row++) {
    for (let column = 0; column < width; column++, pixel++) {
      vertices[3 * pixel] = centre[0] + size[0] * (column / (width - 1) - 0.5);
      vertices[3 * pixel + 1] = centre[1] + size[1] * (0.5 - row / (height - 1));
      vertices[3 * pixel + 2] = centre[2] + (size[2] * samples[channels * pixel]) / maxValue;
      if (row === 0 || column === 0) continue;
      indices.set([pixel - 1, pixel, pixel - width, pixel - 1, pixel - width, pixel - width - 1], corner);
      corner += 6;
    }
  }
  return { vertices, indices };
}
