import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Spool } from '../../dist/runtime/spool.js';
import { seeded } from '../support/environment.js';

describe('a spool', () => {
  it('gives back each piece, whether it is held, spilled or larger than what is held', () => {
    const sizes = fc.array(fc.constantFrom(0, 7, 1 << 20, 2 << 20, (2 << 20) + 1), { maxLength: 6 });
    const holds = (lengths) => {
      const spool = new Spool();
      const pieces = lengths.map((length, i) => {
        const piece = { start: spool.size, bytes: Buffer.alloc(length, `piece ${i}`) };
        spool.add(piece.bytes);
        if (i % 2 === 1) assert.ok(piece.bytes.equals(spool.read(piece.start, spool.size)));
        return piece;
      });
      for (const { start, bytes } of pieces) assert.ok(bytes.equals(spool.read(start, start + bytes.length)));
      spool.close();
    };
    fc.assert(fc.property(sizes, holds), seeded(15));
  });
});
