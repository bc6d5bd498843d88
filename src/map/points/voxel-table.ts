import type { Arena } from '../../kernels/arena.js';
import { type CloudKernel, loadCloudKernel } from '../../kernels/cloud.js';

const BRICK_BYTES = 20;
/** A clash costs a lookup several times over, so a table has many more slots than bricks unless that takes much memory. */
const MAX_SPARSE_SLOTS = 2 ** 20;
const Word = { Slots: 0, SlotMask: 1, Bricks: 2, Count: 3, Values: 4, Metres: 5 } as const;

/** An arena with the kernel that runs on it. */
export interface Workspace {
  readonly arena: Arena;
  readonly kernel: CloudKernel;
}

export const workspaceOn = (arena: Arena): Workspace => ({ arena, kernel: loadCloudKernel(arena) });

/** The x, y and z of each brick of a table, in the bricks' order. */
export function brickPlaces(arena: Arena, table: number): number[][] {
  const header = arena.view(Uint32Array, table, 6);
  const words = arena.view(Uint32Array, header[Word.Bricks], (header[Word.Count] * BRICK_BYTES) / 4);
  return Array.from({ length: header[Word.Count] }, (_, brick) => {
    const [low, high] = words.subarray((brick * BRICK_BYTES) / 4);
    return [low, (low >>> 21) | (high << 11), high >>> 10].map((biased) => (biased & 0x1fffff) - 2 ** 20);
  });
}

/** Owns the memory of a sparse voxel set (kernels/assembly/cloud/voxels.ts) while it is being built. */
export class VoxelTable {
  readonly address: number;
  private readonly header: Uint32Array;
  private capacity = 0;

  constructor(
    private readonly space: Workspace,
    readonly voxelMetres: number,
  ) {
    this.header = space.arena.array(Uint32Array, 7);
    this.address = this.header.byteOffset;
    space.arena.view(Float32Array, this.address, 7).set([voxelMetres, 1 / Math.fround(voxelMetres)], Word.Metres);
    this.resize(1);
  }

  get brickCount(): number {
    return this.header[Word.Count];
  }

  /** Makes room for this many more bricks. */
  reserve(bricks: number): void {
    if (this.brickCount + bricks > this.capacity) this.resize(Math.max(this.brickCount + bricks, 2 * this.capacity));
  }

  /** Zeroed room for the voxels' values. */
  allocateValues(bytes: number): Uint8Array {
    const values = this.space.arena.array(Uint8Array, bytes);
    this.header[Word.Values] = values.byteOffset;
    return values;
  }

  /** A copy with no spare room. Returns its address. */
  copyTo(space: Workspace, valueBytes: number): number {
    const copy = new VoxelTable(space, this.voxelMetres);
    copy.resize(this.brickCount, this.bricks());
    copy.allocateValues(valueBytes).set(this.space.arena.view(Uint8Array, this.header[Word.Values], valueBytes));
    return copy.address;
  }

  private bricks(): Uint8Array {
    return this.space.arena.view(Uint8Array, this.header[Word.Bricks], this.brickCount * BRICK_BYTES);
  }

  private resize(capacity: number, bricks = this.bricks()): void {
    const { arena, kernel } = this.space;
    const slots = 2 ** Math.ceil(Math.log2(Math.max(2 * capacity + 1, Math.min(8 * capacity, MAX_SPARSE_SLOTS))));
    const room = arena.array(Uint8Array, capacity * BRICK_BYTES);
    room.set(bricks);
    this.header.set([arena.allocate(4 * slots), slots - 1, room.byteOffset, bricks.length / BRICK_BYTES]);
    this.capacity = capacity;
    kernel.rehash(this.address);
  }
}
