// DAE, STL and OBJ, through the loaders of three.js.
import type { Element } from '@xmldom/xmldom';
import { Mesh, type Object3D } from 'three';
import { ColladaLoader } from 'three/addons/loaders/ColladaLoader.js';
import { OBJLoader } from 'three/addons/loaders/OBJLoader.js';
import { STLLoader } from 'three/addons/loaders/STLLoader.js';
import { InputError } from '../../errors.js';
import type { Pose } from '../../geometry/pose.js';
import { readBytes, readText } from '../files.js';
import { type MeshFile, type MeshPart, placedMesh, Z_UP_FROM_Y_UP } from './mesh-parts.js';
import { readXmlDocument } from './xml.js';

const STL_HEADER_BYTES = 84;
const STL_TRIANGLE_BYTES = 50;
const MAX_COLLADA_NODES = 200_000;
const Z_UP_FROM_X_UP: Pose = { position: [0, 0, 0], orientation: [-0.5, -0.5, -0.5, 0.5] };
/** What would make the loader fetch textures, or do work that changes no vertex. */
const COLLADA_UNUSED = [
  ...['images', 'effects', 'materials', 'animations', 'animation_clips', 'kinematics_scenes'].map(
    (name) => `library_${name}`,
  ),
  ...['bind_material', 'instance_camera', 'instance_light', 'instance_kinematics_scene'],
];

/** The loaders are made for browsers: they take their XML parser from a global, and chatter on the console. */
function withGlobals<Result>(globals: object, load: () => Result): Result {
  const silence = (): void => undefined;
  const replaced = { ...globals, console: { ...console, debug: silence, log: silence, warn: silence, error: silence } };
  const before = Object.keys(replaced).map((name) => [name, Reflect.get(globalThis, name) as unknown] as const);
  Object.assign(globalThis, replaced);
  try {
    return load();
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) Reflect.deleteProperty(globalThis, name);
      else Reflect.set(globalThis, name, value);
    }
  }
}

function partsOf(root: Object3D): MeshPart[] {
  const parts: MeshPart[] = [];
  root.updateMatrixWorld(true);
  root.traverse((node) => {
    const positions = node instanceof Mesh && (node as Mesh).geometry.getAttribute('position');
    if (!positions) return;
    const names = [node.name];
    node.traverseAncestors((ancestor) => names.push(ancestor.name));
    parts.push({ names: names.filter(Boolean), mesh: placedMesh(positions.array, node.matrixWorld.elements) });
  });
  return parts;
}

/** Nodes that instance one another can multiply a small file past any memory. */
function checkInstances(path: string, nodes: readonly Element[]): void {
  const byUrl = new Map(nodes.map((node) => [`#${node.getAttribute('id')}`, node]));
  const counts = new Map<Element, number>();
  const count = (node: Element | undefined): number => {
    if (!node) return 0;
    if (!counts.has(node)) {
      counts.set(node, Infinity);
      const below = (Array.from(node.childNodes) as Element[]).map((child) =>
        child.nodeName === 'instance_node'
          ? byUrl.get(child.getAttribute('url') ?? '')
          : child.nodeName === 'node'
            ? child
            : undefined,
      );
      counts.set(
        node,
        below.reduce((sum, child) => sum + count(child), 1),
      );
    }
    return counts.get(node) as number;
  };
  if (nodes.some((node) => count(node) > MAX_COLLADA_NODES)) {
    throw new InputError(`${path}: <instance_node> is cyclic, or expands past the limit of ${MAX_COLLADA_NODES} nodes`);
  }
}

export async function readCollada(path: string): Promise<MeshFile> {
  const document = await readXmlDocument(path);
  if (document.documentElement?.tagName !== 'COLLADA') throw new InputError(`${path}: not a COLLADA file`);
  const named = (name: string): Element[] => Array.from(document.getElementsByTagName(name));
  const [unread] = ['tristrips', 'trifans'].flatMap(named);
  if (unread) throw new InputError(`${path}: <${unread.tagName}> is not supported; export the mesh as triangles`);
  for (const element of COLLADA_UNUSED.flatMap(named)) element.parentNode?.removeChild(element);
  checkInstances(path, named('node'));
  // The loader needs an <asset>, and reads the first.
  document.documentElement.appendChild(document.createElement('asset'));

  const DOMParser = class {
    parseFromString = (): unknown => document;
  };
  const { scene } = withGlobals({ DOMParser }, () => new ColladaLoader().parse(path, '')) as { scene: Object3D };
  // Undoes the loader's turn to y up.
  scene.rotation.set(0, 0, 0);
  const up = named('up_axis')[0]?.textContent?.trim();
  return {
    parts: partsOf(scene),
    zUpFromFile: up === 'Y_UP' ? Z_UP_FROM_Y_UP : up === 'X_UP' ? Z_UP_FROM_X_UP : undefined,
  };
}

export async function readObj(path: string): Promise<MeshFile> {
  // The loader takes a whole object for lines or points once it has one of either.
  const text = (await readText(path)).replace(/^[ \t]*[lp][ \t].*$/gm, '');
  return { parts: partsOf(withGlobals({}, () => new OBJLoader().parse(text))) };
}

export async function readStl(path: string): Promise<MeshFile> {
  const bytes = await readBytes(path);
  const claimed = bytes.length >= STL_HEADER_BYTES ? bytes.readUInt32LE(STL_HEADER_BYTES - 4) : Infinity;
  const binaryBytes = STL_HEADER_BYTES + claimed * STL_TRIANGLE_BYTES;
  const isBinary = binaryBytes <= bytes.length;
  if (!isBinary && !(bytes.subarray(0, 10).includes('solid') && bytes.subarray(-1000).includes('endsolid'))) {
    throw new InputError(`${path}: is cut short, or is not an STL file`);
  }
  const exact = new Uint8Array(isBinary ? bytes.subarray(0, binaryBytes) : bytes);
  return { parts: partsOf(new Mesh(withGlobals({}, () => new STLLoader().parse(exact.buffer)))) };
}
