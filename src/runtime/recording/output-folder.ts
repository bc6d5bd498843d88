import { lstatSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../../errors.js';
import { isSameFile, makeFolder, refuseOverwriting, writingTo } from '../../formats/writing.js';

/** Results are written aside, and take the place of earlier ones only when all of them are whole. */
export class OutputFolder {
  private readonly staging: string;
  /** The outermost folder that had to be made. */
  private readonly made?: string;
  private readonly outdated: string[] = [];

  constructor(
    readonly path: string,
    private readonly inputs: readonly string[],
  ) {
    if (writingTo(path, () => statSync(path, { throwIfNoEntry: false }))?.isDirectory() === false)
      throw new InputError(`${path}: is a file, but --out must name a folder`);
    this.made = writingTo(path, () => makeFolder(path));
    this.staging = writingTo(path, () => mkdtempSync(join(path, '.partial-')));
  }

  /** Where to write what will become the folder's `name`. Ask before the run, so that a refusal comes early. */
  stage(name: string): string {
    const target = join(this.path, name);
    if (statSync(target, { throwIfNoEntry: false })?.isDirectory())
      throw new InputError(`${target}: a folder is in the way`);
    refuseOverwriting([target], this.inputs);
    return join(this.staging, name);
  }

  /** Has an earlier run's `name`, which this run does not write, go at the commit. An input or a link stays. */
  async retire(name: string, isResult: (path: string) => Promise<boolean>): Promise<void> {
    const path = join(this.path, name);
    if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return;
    if (!this.inputs.some((input) => isSameFile(input, path)) && (await isResult(path))) this.outdated.push(path);
  }

  commit(): void {
    writingTo(this.path, () => {
      for (const path of this.outdated) rmSync(path, { force: true });
      for (const name of readdirSync(this.staging)) renameSync(join(this.staging, name), join(this.path, name));
      rmdirSync(this.staging);
    });
  }

  discard(): void {
    rmSync(this.staging, { recursive: true, force: true });
    for (let folder = resolve(this.path); this.made && folder.startsWith(this.made); folder = dirname(folder)) {
      if (readdirSync(folder).length > 0) return;
      rmdirSync(folder);
    }
  }
}
