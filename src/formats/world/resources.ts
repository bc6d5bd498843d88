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
  findFile(uri: Tag): string | undefined {
    return this.candidates(uri).find((path) => existsSync(path) && !isFolder(path));
  }

  /** The SDF file of the model that a <uri> names: the newest version in its folder's model.config. */
  async findModel(uri: Tag): Promise<string | undefined> {
    for (const path of this.candidates(uri).filter(existsSync)) {
      const file = isFolder(path) ? await modelFileIn(path) : path;
      if (file) return file;
    }
    return undefined;
  }

  private candidates({ text, file }: Tag): string[] {
    const fuel = FUEL_URL.exec(text);
    if (fuel) return [...fuelCopies(fuel), ...this.under(unescapeSpaces(join(fuel[3], fuel[5] ?? '')), file)];
    const [, scheme, path] = /^(?:(\w+):\/\/)?([^]*)$/.exec(text) as RegExpExecArray;
    if (path === '' || scheme?.startsWith('http')) return [];
    if (scheme === 'model' || scheme === 'package') return this.under(path, file);
    return isAbsolute(path) ? [path] : [resolve(dirname(file), path), ...this.under(path, file)];
  }

  /** A model or package may name itself from wherever it is. */
  private under(path: string, fromFile: string): string[] {
    const own = ancestorsOf(resolve(fromFile)).filter((folder) => basename(folder) === path.split('/')[0]);
    return [...this.roots, ...own.map(dirname)].map((root) => resolve(join(root, path)));
  }
}

async function modelFileIn(folder: string): Promise<string | undefined> {
  const [config, plain] = ['model.config', 'model.sdf'].map((name) => join(folder, name));
  if (!existsSync(config)) return existsSync(plain) ? plain : undefined;
  const version = (tag: Tag): string => tag.attribute('version') ?? '0';
  const manifest = await Tag.read(config);
  const [newest] = manifest.all('sdf').sort((a, b) => version(b).localeCompare(version(a), 'en', { numeric: true }));
  const file = newest ? join(folder, newest.text) : plain;
  if (!existsSync(file)) throw (newest ?? manifest).error(`names no file that exists: looked for ${file}`);
  return file;
}
