import { appendFileSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputFile } from '../formats/files.js';
import { markTemporary, writingTo } from '../formats/writing.js';

const HELD_BYTES = 2 << 20;

/** Bytes that are added piece by piece and read back later. All but the newest wait in a temporary file. */
export class Spool {
  private readonly held = new Uint8Array(HELD_BYTES);
  private heldBytes = 0;
  private file?: { readonly path: string; readonly remove: () => void };
  size = 0;

  /** Takes a piece of up to HELD_BYTES. */
  add(piece: Uint8Array): void {
    if (this.heldBytes + piece.length > HELD_BYTES) this.spill();
    this.held.set(piece, this.heldBytes);
    this.heldBytes += piece.length;
    this.size += piece.length;
  }

  /** A copy, with a buffer of its own. */
  read(start: number, end: number): Uint8Array {
    if (!this.file) return this.held.slice(start, end);
    if (this.heldBytes > 0) this.spill();
    const file = new InputFile(this.file.path);
    try {
      return new Uint8Array(file.read(start, end - start));
    } finally {
      file.close();
    }
  }

  close(): void {
    this.file?.remove();
  }

  private spill(): void {
    writingTo(tmpdir(), () => {
      if (!this.file) {
        const folder = mkdtempSync(join(tmpdir(), 'scanlock-trace-'));
        this.file = { path: join(folder, 'spool'), remove: markTemporary(folder) };
      }
      appendFileSync(this.file.path, this.held.subarray(0, this.heldBytes));
    });
    this.heldBytes = 0;
  }
}
