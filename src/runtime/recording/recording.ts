// Turns a run of the localizer into a folder of results: all of them, or none.
import type { LocalizerObserver } from '../../nodes/localizer/localizer-ports.js';
import { OutputFolder } from './output-folder.js';

export interface Recorder extends Partial<LocalizerObserver> {
  /** Completes its files, after a run that succeeded. */
  finish?(): void | Promise<void>;
}

/** Starts a recorder, which writes only to paths that `folder.stage` gives it. */
export type RecorderFactory = (folder: OutputFolder) => Recorder | Promise<Recorder>;

export interface RecordingOptions {
  readonly folder: string;
  /** Files that must not be overwritten. */
  readonly inputs?: readonly string[];
  readonly recorders: readonly RecorderFactory[];
}

export async function record(
  { folder: path, inputs = [], recorders: factories }: RecordingOptions,
  run: (observer: LocalizerObserver) => Promise<void>,
): Promise<void> {
  const folder = new OutputFolder(path, inputs);
  const discard = (): void => folder.discard();
  process.once('exit', discard);
  try {
    const recorders: Recorder[] = [];
    for (const start of factories) recorders.push(await start(folder));
    await run({
      scan: (scan) => recorders.forEach((recorder) => recorder.scan?.(scan)),
      event: (event) => recorders.forEach((recorder) => recorder.event?.(event)),
      health: (health) => recorders.forEach((recorder) => recorder.health?.(health)),
    });
    for (const recorder of recorders) await recorder.finish?.();
    folder.commit();
  } catch (error) {
    discard();
    throw error;
  } finally {
    process.off('exit', discard);
  }
}
