// poses.csv, with a row for every scan, and trajectory.tum, with a line for every pose.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { tumLine } from '../../formats/tum.js';
import { writingTo } from '../../formats/writing.js';
import type { ScanRecord } from '../../nodes/localizer/localizer-ports.js';
import type { OutputFolder } from './output-folder.js';
import type { RecorderFactory } from './recording.js';

const CSV_HEADER = 'stamp,state,confidence,x,y,z,qx,qy,qz,qw,ms';
const LINES_PER_WRITE = 256;

class LineFile {
  private readonly staged: string;
  private readonly shown: string;
  private readonly lines: string[] = [];

  constructor(folder: OutputFolder, name: string) {
    this.staged = folder.stage(name);
    this.shown = join(folder.path, name);
  }

  add(line: string): void {
    if (this.lines.push(`${line}\n`) >= LINES_PER_WRITE) this.flush();
  }

  flush(): void {
    writingTo(this.shown, () => appendFileSync(this.staged, this.lines.splice(0).join('')));
  }
}

function csvRow({ stamp, estimate: { state, confidence, motion }, ms }: ScanRecord): string {
  const pose = motion?.mapFromBase;
  const cells = pose
    ? [...pose.position.map((metres) => metres.toFixed(5)), ...pose.orientation.map((part) => part.toFixed(8))]
    : Array<string>(7).fill('');
  return [stamp.toFixed(6), state, confidence, ...cells, ms.toFixed(4)].join(',');
}

/** A spreadsheet must not take a name for a formula. */
const csvText = (text: string): string =>
  /^\w[\w/.-]*$/.test(text) ? text : `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;

/** Poses that are not the base's name their frame: in a last column, and in a comment. */
export const poseFiles =
  (ownFrame?: string): RecorderFactory =>
  (folder) => {
    const csv = new LineFile(folder, 'poses.csv');
    const tum = new LineFile(folder, 'trajectory.tum');
    const [frameHeader, frameCell] = ownFrame === undefined ? ['', ''] : [',frame', `,${csvText(ownFrame)}`];
    csv.add(CSV_HEADER + frameHeader);
    if (ownFrame !== undefined) tum.add(`# poses of the LiDAR's own frame ${JSON.stringify(ownFrame)}`);
    return {
      scan(record) {
        const { stamp, estimate, sweep } = record;
        csv.add(csvRow(record) + frameCell);
        if (estimate.motion && sweep) tum.add(tumLine({ stamp, pose: estimate.motion.mapFromBase }));
      },
      finish() {
        csv.flush();
        tum.flush();
      },
    };
  };
