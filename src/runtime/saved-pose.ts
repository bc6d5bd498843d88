// The last trusted pose on each recent map, in one small file for each node name.
import { readFileSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { causeOf } from '../formats/files.js';
import { makeFolder } from '../formats/writing.js';
import { normalize, type Pose } from '../geometry/pose.js';
import type { Log } from '../log.js';
import type { PoseStore } from '../nodes/localizer/localizer-ports.js';

const FORMAT_VERSION = 1;
/** A mapper sends a new map every few seconds, and each has its own key. */
const MAPS_KEPT = 16;

const number = z.number();
const SavedPoses = z.object({
  version: z.literal(FORMAT_VERSION),
  poses: z.array(
    z.object({
      map: z.string(),
      position: z.tuple([number, number, number]),
      orientation: z.tuple([number, number, number, number]).refine((q) => Math.hypot(...q) > 0.5),
    }),
  ),
});
type Entry = z.infer<typeof SavedPoses>['poses'][number];

export const savedPosePath = (nodeName: string): string =>
  join(process.env.ROS_HOME || join(homedir(), '.ros'), 'scanlock', 'poses', `${nodeName}.json`);

export class SavedPoseFile implements PoseStore {
  /** Newest first. */
  private entries: Entry[] = [];
  private writing?: Promise<void>;
  private changed = false;
  private warned = false;

  constructor(
    private readonly path: string,
    private readonly log: Log,
  ) {
    try {
      this.entries = SavedPoses.parse(JSON.parse(readFileSync(path, 'utf8'))).poses;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return;
      log.warn(`${path} can't be read as saved poses of format ${FORMAT_VERSION}, so the node starts without one.`);
    }
  }

  load(mapKey: string): Pose | undefined {
    const entry = this.entries.find(({ map }) => map === mapKey);
    return entry && { position: entry.position, orientation: normalize(entry.orientation) };
  }

  save(mapKey: string, { position, orientation }: Pose): void {
    const others = this.entries.filter(({ map }) => map !== mapKey);
    this.entries = [{ map: mapKey, position, orientation }, ...others].slice(0, MAPS_KEPT);
    this.changed = true;
    this.writing ??= this.writeWhileChanged();
  }

  async close(): Promise<void> {
    await this.writing;
  }

  /** Asynchronous throughout, since flushing to a memory card can take longer than a scan. */
  private async writeWhileChanged(): Promise<void> {
    const partPath = `${this.path}.${process.pid}.part`;
    while (this.changed) {
      this.changed = false;
      try {
        makeFolder(dirname(this.path));
        await writeFile(partPath, JSON.stringify({ version: FORMAT_VERSION, poses: this.entries }), { flush: true });
        await rename(partPath, this.path);
      } catch (error) {
        if (!this.warned) this.log.warn(`The pose can't be saved to ${this.path}: ${causeOf(error)}.`);
        this.warned = true;
        await rm(partPath, { force: true }).catch(() => {});
      }
    }
    this.writing = undefined;
  }
}
