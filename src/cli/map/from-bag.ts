import { join } from 'node:path';
import { InputError } from '../../errors.js';
import { BagPoses } from '../../evaluation/bag-poses.js';
import { changePicture } from '../../evaluation/report/change-picture.js';
import type { Trajectory } from '../../evaluation/trajectory.js';
import { openBag } from '../../formats/bag/bag.js';
import { readMap } from '../../formats/map-file.js';
import { refuseOverwriting, writeFiles } from '../../formats/writing.js';
import { type MapSource, UNKNOWN_CELL } from '../../map/map-source.js';
import { type Changes, sizeOf } from '../../mapping/changes.js';
import { voxelMetresOf } from '../../mapping/refresh.js';
import { type BagMapOptions, mapFromBag } from '../../runtime/mapping/map-from-bag.js';
import { loadPreparedMap } from '../../runtime/maps/map-cache.js';
import type { NamedBag } from '../../runtime/replay/bag-topics.js';
import { planReplay, type ReplayPlan } from '../../runtime/replay/replay-plan.js';
import { DEFAULT_CELL_METRES, DEFAULT_SPACING_METRES } from '../../sim/mapping.js';
import { readSetup } from '../bag-options.js';
import { stderrLog as log, withProgress } from '../terminal.js';
import {
  checkWritable,
  filesOfMap,
  filesWrittenTo,
  type MapKind,
  type MapOptions,
  refuseJoiningTiles,
  saveMap,
  sayDatum,
} from './output.js';

const pictureWrittenWith = (out: string): string => out.replace(/\.\w+$/, '.changes.png');

async function readOld(path: string, kind: MapKind, out: string): Promise<BagMapOptions['old']> {
  const map = await readMap(path);
  if (map.kind !== kind) {
    const ending = map.kind === 'grid' ? '.yaml' : '.pcd; --cloud can then cut a grid from it';
    throw new InputError(`${out}: a refreshed map is of the old one's kind, so --out must end in ${ending}`);
  }
  await refuseJoiningTiles(out, path);
  return { path, map, prepared: await loadPreparedMap(path, { log }) };
}

async function readPoses(name: string, source: NamedBag, plan: ReplayPlan): Promise<Trajectory> {
  const poses = await BagPoses.read(source, plan, name, '--poses');
  if (poses.length === 0) throw new InputError(`${poses.source}: the bag has no such poses`);
  return poses;
}

function summaryOf(changes: Changes, old: MapSource, map: MapSource): string {
  const [added, cleared] = [changes.added, changes.cleared].map((cloud) => sizeOf(cloud, changes));
  const knownSquareMetres = (grid: MapSource): number =>
    grid.kind === 'grid' ? grid.cells.filter((cell) => cell !== UNKNOWN_CELL).length * grid.cellMetres ** 2 : 0;
  const grown = ` ${(knownSquareMetres(map) - knownSquareMetres(old)).toFixed(1)} m² that were unknown are now mapped.`;
  return `Added ${added} of surface and cleared ${cleared}.${map.kind === 'grid' ? grown : ''}`;
}

export async function fromBag(path: string, kind: MapKind, options: MapOptions): Promise<void> {
  const { out, update, threads, resolution = kind === 'grid' ? DEFAULT_CELL_METRES : DEFAULT_SPACING_METRES } = options;
  if (options.initialPose && !update) throw new InputError('--initial-pose is a pose on the map that --update names');
  const setup = await readSetup(options, update);
  const outputs = [...filesWrittenTo(out), ...(update ? [pictureWrittenWith(out)] : [])];
  refuseOverwriting(
    outputs,
    [options.params ?? [], options.poses ?? [], update ? await filesOfMap(update) : []].flat(),
  );
  checkWritable(outputs);
  const old = update ? await readOld(update, kind, out) : undefined;
  const bag = await openBag(path, { log });
  try {
    refuseOverwriting(outputs, [path, join(path, 'metadata.yaml'), ...bag.files]);
    const source = { bag, path, log };
    const plan = await planReplay(source, setup, kind === 'grid');
    const { map, changes } = await mapFromBag({
      source,
      plan,
      kind,
      threads,
      old,
      voxelMetres: old ? voxelMetresOf(old.map) : resolution,
      poses: options.poses ? await readPoses(options.poses, source, plan) : undefined,
      stage: (unit, total, work) => withProgress(unit, total, (progress) => work(() => progress.advance())),
    });
    if (!old) return await saveMap(out, map);
    const picture = changePicture(map, changes);
    await saveMap(out, map);
    writeFiles({ [pictureWrittenWith(out)]: picture });
    console.log(summaryOf(changes, old.map, map));
    log.info(`${pictureWrittenWith(out)} shows what was added in blue, and what was cleared in red.`);
    sayDatum(setup.parameters.map_datum);
  } finally {
    await bag.close();
  }
}
