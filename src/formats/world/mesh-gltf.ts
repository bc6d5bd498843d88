import { Logger, type Node, NodeIO, type Primitive } from '@gltf-transform/core';
import { InputError } from '../../errors.js';
import { type MeshFile, type MeshPart, placedMesh, Z_UP_FROM_Y_UP } from './mesh-parts.js';

const [TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN] = [4, 5, 6];
const LEAVES_GEOMETRY_READABLE = /material|texture|lights|quantization/;
/** For an accessor with no bytes behind it, which stands for zeros. */
const MAX_ACCESSOR_COUNT = 10_000_000;

function cornersOf(primitive: Primitive, vertexCount: number): ArrayLike<number> {
  const listed =
    (primitive.getIndices()?.getArray() as ArrayLike<number> | null | undefined) ??
    new Uint32Array(vertexCount).map((_, i) => i);
  const mode: number = primitive.getMode();
  if (mode === TRIANGLES) return listed;
  const corners: number[] = [];
  for (let i = 0; i + 2 < listed.length; i++) {
    if (mode === TRIANGLE_STRIP) corners.push(listed[i + (i % 2)], listed[i + 1 - (i % 2)], listed[i + 2]);
    if (mode === TRIANGLE_FAN) corners.push(listed[0], listed[i + 1], listed[i + 2]);
  }
  return corners;
}

function partsOf(node: Node, namesAbove: readonly string[]): MeshPart[] {
  const names = [node.getName(), ...namesAbove].filter(Boolean);
  const mesh = node.getMesh();
  const own = (mesh?.listPrimitives() ?? []).flatMap((primitive) => {
    const accessor = primitive.getAttribute('POSITION');
    if (!accessor) return [];
    // By element, since that undoes quantization.
    const positions = new Float64Array(3 * accessor.getCount());
    for (let i = 0; i < accessor.getCount(); i++) positions.set(accessor.getElement(i, []), 3 * i);
    const placed = placedMesh(positions, node.getWorldMatrix(), cornersOf(primitive, accessor.getCount()));
    return [{ names: [...names, mesh?.getName() ?? ''].filter(Boolean), mesh: placed }];
  });
  return [...own, ...node.listChildren().flatMap((child) => partsOf(child, names))];
}

/** NodeIO has no way to reach the network unless it is handed one. */
export async function readGltf(path: string): Promise<MeshFile> {
  const io = new NodeIO().setLogger(new Logger(Logger.Verbosity.SILENT)).setStrictResources(false);
  const { json, resources } = await io.readAsJSON(path);
  const needed = json.extensionsRequired?.find((name) => !LEAVES_GEOMETRY_READABLE.test(name));
  if (needed) throw new InputError(`${path}: needs ${needed}, which is not supported; export it without`);
  // A texture that is missing is null.
  const heldBytes = Object.values(resources).reduce(
    (sum, bytes) => sum + ((bytes as Uint8Array | null)?.length ?? 0),
    0,
  );
  if (
    json.accessors?.some(({ count, bufferView }) => count > (bufferView === undefined ? MAX_ACCESSOR_COUNT : heldBytes))
  ) {
    throw new InputError(`${path}: claims more vertices than it holds`);
  }
  const root = (await io.readJSON({ json: { ...json, extensionsRequired: [] }, resources })).getRoot();
  const scene = root.getDefaultScene() ?? root.listScenes().at(0);
  return { parts: scene?.listChildren().flatMap((node) => partsOf(node, [])) ?? [], zUpFromFile: Z_UP_FROM_Y_UP };
}
