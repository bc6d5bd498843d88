// Which files make up a bag.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../errors.js';
import type { Log } from '../../log.js';
import { causeOf, isFolder, naming, readYaml } from '../files.js';

export interface BagFiles {
  /** The storage files, in the order they were recorded. */
  readonly parts: string[];
  readonly metadata?: string;
  /** Says which files of a split bag are not there. */
  readonly missing?: string;
}

const PART_NAME = /^([^.].*?)(_\d+)?\.(mcap|db3|bag|bag\.active)(\.zstd?)?$/i;
const unpackedName = (name: string): string => name.replace(/\.zstd?$/i, '');
const partNumber = (name: string): number => Number(PART_NAME.exec(name)?.[2]?.slice(1) ?? -1);

export async function findBagFiles(path: string, log: Pick<Log, 'warn'>): Promise<BagFiles> {
  const inFolder = await isFolder(path);
  if (!inFolder && !/\.ya?ml$/i.test(path)) return { parts: [path] };
  const [folder, metadata] = inFolder ? [path, join(path, 'metadata.yaml')] : [dirname(path), path];
  const names = await partNames(folder);
  const inside = (chosen: string[]): string[] => chosen.map((name) => join(folder, name));

  if (!existsSync(metadata)) {
    const parts = inside(oneRecording(folder, names));
    if (!/\.bag(\.active)?$/i.test(parts[0])) log.warn(`${folder}: has no metadata.yaml; reading its bag files`);
    return { parts, missing: gapAmong(folder, names) };
  }
  let listed: string[];
  try {
    listed = listedNames(metadata, await readYaml(metadata));
  } catch (error) {
    if (names.length === 0 || basename(metadata) !== 'metadata.yaml') throw error;
    log.warn(`${causeOf(error)}; reading the bag files beside it`);
    return { parts: inside(oneRecording(folder, names)), metadata, missing: gapAmong(folder, names) };
  }

  const present = (name: string): string | undefined =>
    [name, unpackedName(name), `${name}.zstd`].find((candidate) => existsSync(join(folder, candidate)));
  const missing = listed.filter((name) => !present(name));
  const complaint = `${metadata}: lists files that are missing: ${missing.join(', ')}`;
  if (missing.length === listed.length && names.length === 0) throw new InputError(complaint);
  const found = listed.flatMap((name) => present(name) ?? []);
  if (found.length > 0) return { parts: inside(found), metadata, missing: missing.length > 0 ? complaint : undefined };
  // With none of them there, the files were renamed along with their folder.
  const parts = inside(oneRecording(folder, names));
  if (parts.length < listed.length) return { parts, metadata, missing: complaint };
  log.warn(`${complaint}; reading those that are there`);
  return { parts, metadata };
}

/** With no list of the files, only their numbers show a loss. */
function gapAmong(folder: string, names: string[]): string | undefined {
  const before = names.slice(0, -1).find((name, i) => partNumber(names[i + 1]) > partNumber(name) + 1);
  return before && `${folder}: the file after ${before} is missing`;
}

/** rosbag2 can leave a file both packed and unpacked; the packed one may then be unfinished. */
async function partNames(folder: string): Promise<string[]> {
  const names = (await naming(folder, () => readdir(folder))).filter((name) => PART_NAME.test(name));
  return names
    .filter((name) => name === unpackedName(name) || !names.includes(unpackedName(name)))
    .sort()
    .sort((a, b) => partNumber(a) - partNumber(b));
}

function oneRecording(folder: string, names: string[]): string[] {
  if (names.length === 0) throw new InputError(`${folder}: is not a bag: it holds no .mcap, .db3 or .bag file`);
  if (new Set(names.map((name) => name.replace(PART_NAME, '$1.$3').replace(/\.active$/, ''))).size === 1) return names;
  throw new InputError(`${folder}: holds several recordings (${names.slice(0, 4).join(', ')}): give the one to read`);
}

function listedNames(metadata: string, yaml: unknown): string[] {
  const information = (yaml as Record<string, Record<string, unknown> | undefined> | null)?.rosbag2_bagfile_information;
  const paths = information?.relative_file_paths;
  if (!Array.isArray(paths) || paths.length === 0 || !paths.every((path) => typeof path === 'string')) {
    throw new InputError(`${metadata}: is not a bag's metadata: it has no relative_file_paths`);
  }
  // Before Foxy each path began with the bag's own folder.
  return [...new Set(paths.map((path) => basename(path)))];
}
