// Finds the files that SDF's URIs name, on this machine only.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { Tag } from './xml.js';

const PATH_VARIABLES = [
  'GZ_SIM_RESOURCE_PATH',
  'IGN_GAZEBO_RESOURCE_PATH',
  'GAZEBO_MODEL_PATH',
  'GAZEBO_RESOURCE_PATH',
  'SDF_PATH',
  'ROS_PACKAGE_PATH',
];
const FUEL_URL = /^https?:\/\/([^/]+)\/[^/]+\/([^/]+)\/models\/([^/]+)(?:\/(\d+|tip))?(?:\/files\/(.*))?\/?$/i;

const foldersIn = (variable: string): string[] => (process.env[variable] ?? '').split(delimiter).filter(Boolean);
const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
const unescapeSpaces = (text: string): string => text.replaceAll('%20', ' ');

function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestorsOf(parent)];
}

/** The path as the disk spells it. Worlds made on Windows or macOS get letter case wrong without anyone noticing. */
function inAnyCase(path: string): string | undefined {
  if (existsSync(path)) return path;
  const folder = dirname(path) === path ? undefined : inAnyCase(dirname(path));
  const folded = (name: string): string => name.normalize().toLowerCase();
  try {
    const name = folder && readdirSync(folder).find((entry) => folded(entry) === folded(basename(path)));
    return name && existsSync(join(folder, name)) ? join(folder, name) : undefined;
  } catch {
    return undefined;
  }
}

/** Those that exist as they are spelt, and only then those that nearly do. */
function* existing(paths: readonly string[]): Generator<string> {
  yield* paths.filter(existsSync);
  for (const path of paths) {
    const found = inAnyCase(unescapeSpaces(path).replaceAll('\\', '/'));
    if (found) yield found;
  }
}

/** A URI, and the file that holds it. */
export type Reference = Pick<Tag, 'text' | 'file'>;

/** Where Gazebo keeps a Fuel model that it has downloaded, newest version first. */
function fuelCopies([, host, owner, model, version, file = '']: RegExpExecArray): string[] {
  const caches = [...foldersIn('GZ_FUEL_CACHE_PATH'), join(homedir(), '.gz/fuel'), join(homedir(), '.ignition/fuel')];
  const names = [model, unescapeSpaces(model)];
  return caches
    .flatMap((cache) => names.map((name) => join(cache, join(host, owner, 'models', name).toLowerCase())))
    .filter(isFolder)
    .flatMap((folder) => {
      const versions = Number(version) > 0 ? [version] : readdirSync(folder).sort((a, b) => Number(b) - Number(a));
      return versions.map((number) => join(folder, number, file));
    });
}

export class Resources {
  private readonly roots: string[];

  constructor(worldPath: string) {
    const beside = ancestorsOf(resolve(worldPath)).slice(0, 3);
    this.roots = [
      ...PATH_VARIABLES.flatMap(foldersIn),
      ...beside.flatMap((folder) => [join(folder, 'models'), folder]),
      ...foldersIn('AMENT_PREFIX_PATH').map((prefix) => join(prefix, 'share')),
      join(homedir(), '.gazebo/models'),
      '/usr/share/gazebo-11/models',
    ];
  }

  /** The mesh or other file that a <uri> names. */
  findFile(uri: Reference): string | undefined {
    for (const path of existing(this.candidates(uri))) if (!isFolder(path)) return path;
    return undefined;
  }

  /** The SDF file of the model that a <uri> names: the newest version in its folder's model.config. */
  async findModel(uri: Reference): Promise<string | undefined> {
    for (const path of existing(this.candidates(uri))) {
      const file = isFolder(path) ? await modelFileIn(path) : path;
      if (file) return file;
    }
    return undefined;
  }

  private candidates({ text, file }: Reference): string[] {
    const fuel = FUEL_URL.exec(text);
    if (fuel) return [...fuelCopies(fuel), ...this.under(unescapeSpaces(join(fuel[3], fuel[5] ?? '')), file)];
    const [, scheme, path] = /^(?:(\w+):\/\/)?([^]*)$/.exec(text) as RegExpExecArray;
    if (path === '' || scheme?.startsWith('http')) return [];
    if (scheme === 'model' || scheme === 'package') return this.under(path, file);
    return isAbsolute(path) ? [path] : [resolve(dirname(file), path), ...this.under(path, file)];
  }

  /** A model or package may name itself from wherever it is. */
  private under(path: string, fromFile: string): string[] {
    const [name] = path.toLowerCase().split(/[/\\]/);
    const own = ancestorsOf(resolve(fromFile)).filter((folder) => basename(folder).toLowerCase() === name);
    return [...this.roots, ...own.map(dirname)].map((root) => resolve(join(root, path)));
  }
}

async function modelFileIn(folder: string): Promise<string | undefined> {
  const named = (name: string): string | undefined => inAnyCase(join(folder, name));
  const config = named('model.config');
  if (!config) return named('model.sdf');
  const version = (tag: Tag): string => tag.attribute('version') ?? '0';
  const manifest = await Tag.read(config);
  const [newest] = manifest.all('sdf').sort((a, b) => version(b).localeCompare(version(a), 'en', { numeric: true }));
  const name = newest ? newest.text : 'model.sdf';
  const file = named(name) ?? named(`${name}.xacro`);
  if (!file) throw (newest ?? manifest).error(`names no file that exists: looked for ${join(folder, name)}`);
  return file;
}
