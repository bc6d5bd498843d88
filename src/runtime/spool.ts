import { closeSync, mkdtempSync, openSync, readSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { markTemporary, writingTo } from '../formats/writing.js';

const HELD_BYTES = 2 << 20;

/** Bytes that are added piece by piece and read back later. All but the newest wait in a temporary file. */
export class Spool {
  private readonly held = new Uint8Array(HELD_BYTES);
  private heldBytes = 0;
  private file?: { readonly descriptor: number; readonly remove: () => void };
  size = 0;

  add({ buffer, byteOffset, byteLength }: ArrayBufferView): void {
    const piece = new Uint8Array(buffer, byteOffset, byteLength);
    if (this.heldBytes + byteLength > HELD_BYTES) this.spill();
    if (byteLength > HELD_BYTES) this.write(piece);
    else {
      this.held.set(piece, this.heldBytes);
      this.heldBytes += byteLength;
    }
    this.size += byteLength;
  }

  /** A copy, with a buffer of its own. */
  read(start: number, end: number): Uint8Array {
    if (!this.file) return this.held.slice(start, end);
    if (this.heldBytes > 0) this.spill();
    const bytes = new Uint8Array(end - start);
    readSync(this.file.descriptor, bytes, 0, bytes.length, start);
    return bytes;
  }

  close(): void {
    if (this.file) closeSync(this.file.descriptor);
    this.file?.remove();
    this.file = undefined;
  }

  private spill(): void {
    this.write(this.held.subarray(0, this.heldBytes));
    this.heldBytes = 0;
  }

  private write(bytes: Uint8Array): void {
    writingTo(tmpdir(), () => {
      if (!this.file) {
        const folder = mkdtempSync(join(tmpdir(), 'scanlock-spool-'));
        this.file = { remove: markTemporary(folder), descriptor: openSync(join(folder, 'spool'), 'a+') };
      }
      writeFileSync(this.file.descriptor, bytes);
    });
  }
}
