// Searches a batch of patches on every thread that has joined in.
//
// A patch's result depends on the job alone, so it does not matter who works it out. Each thread writes to memory of
// its own and then signs the patch. One that is claimed and not signed in time is done again by the caller, so a
// thread that dies or stalls costs a moment and nothing else.
import { SCRATCH_BYTES } from '../../kernels/cloud.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import { MAX_SECTORS, type SearchJob } from './search-job.js';

export const MAX_BATCH_PATCHES = 512;
const RESULT_WORDS = 16 + 128 * MAX_SECTORS;
const PATIENCE_MS = 200;
/** Under a millisecond's worth. Most waits are shorter than waking from sleep would be. */
const SPINS = 30_000;
/** `Turn` has the batch's number above the count of its unclaimed patches. */
const Word = { Turn: 0, Job: 16, Signatures: 32, Tiles: 32 + MAX_BATCH_PATCHES, End: 32 + 4 * MAX_BATCH_PATCHES };
const COUNT_BITS = 10;

export interface Batch {
  readonly job: SearchJob;
  /** The tile x, y, z of each patch. */
  readonly patches: Int32Array;
}

export interface BatchResult {
  /** Pairs of a patch's place in the batch and a leaf, by patch. */
  readonly leaves: number[];
  readonly nodesExpanded: number;
  /** Each tests one point at a word of poses. */
  readonly lookups: number;
}

/** What a thread needs to join in: the number that it signs with, and addresses. */
export interface Seat {
  readonly number: number;
  readonly board: number;
  readonly scratch: number;
  readonly results: number;
}

export class PatchPool {
  private readonly board: Int32Array;
  private readonly seats: Seat[] = [];
  private batchNumber = 0;

  constructor(private readonly space: Workspace) {
    this.board = space.arena.array(Int32Array, Word.End);
    this.addSeat();
  }

  /** For `servePatches` on another thread, and on any that replaces it. */
  addSeat(): Seat {
    const { arena } = this.space;
    const seat = {
      number: this.seats.length,
      board: this.board.byteOffset,
      scratch: arena.allocate(SCRATCH_BYTES),
      results: arena.allocate(4 * RESULT_WORDS * MAX_BATCH_PATCHES),
    };
    this.seats.push(seat);
    return seat;
  }

  run({ job, patches }: Batch): BatchResult {
    const { board, space, seats } = this;
    const count = patches.length / 3;
    this.batchNumber = (this.batchNumber % 2 ** 20) + 1;
    const unsigned = -this.batchNumber;
    board[Word.Job] = job.header.byteOffset;
    board.set(patches, Word.Tiles);
    board.fill(unsigned, Word.Signatures, Word.Signatures + count);
    Atomics.store(board, Word.Turn, (this.batchNumber << COUNT_BITS) | count);
    if (count > 1) Atomics.notify(board, Word.Turn);
    claimAll(space, board, seats[0]);

    const results = seats.map((seat) => space.arena.view(Uint32Array, seat.results, RESULT_WORDS * count));
    const leaves: number[] = [];
    let nodesExpanded = 0;
    let lookups = 0;
    for (let patch = 0; patch < count; patch++) {
      const signature = Word.Signatures + patch;
      if (!awaitChange(board, signature, unsigned, PATIENCE_MS)) {
        searchAndSign(space, board, seats[0], patch, unsigned);
      }
      const result = results[Atomics.load(board, signature)];
      const start = RESULT_WORDS * patch;
      nodesExpanded += result[start + 1];
      lookups += result[start + 2];
      for (let i = 0; i < result[start]; i++) leaves.push(patch, result[start + 3 + i]);
    }
    return { leaves, nodesExpanded, lookups };
  }
}

/** Works for a pool until the thread is ended. */
export function servePatches(space: Workspace, seat: Seat): never {
  const board = space.arena.view(Int32Array, seat.board, Word.End);
  for (;;) awaitChange(board, Word.Turn, claimAll(space, board, seat), Infinity);
}

/** False if the word still has `value` after `ms`. */
function awaitChange(board: Int32Array, word: number, value: number, ms: number): boolean {
  for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(board, word) !== value) return true;
  return Atomics.wait(board, word, value, ms) !== 'timed-out';
}

/** Returns the turn at which nothing was left. */
function claimAll(space: Workspace, board: Int32Array, seat: Seat): number {
  for (;;) {
    const turn = Atomics.load(board, Word.Turn);
    const unclaimed = turn & ((1 << COUNT_BITS) - 1);
    if (unclaimed === 0) return turn;
    if (Atomics.compareExchange(board, Word.Turn, turn, turn - 1) !== turn) continue;
    searchAndSign(space, board, seat, unclaimed - 1, -(turn >> COUNT_BITS));
  }
}

function searchAndSign(
  { kernel }: Workspace,
  board: Int32Array,
  { number, scratch, results }: Seat,
  patch: number,
  unsigned: number,
): void {
  const tile = Word.Tiles + 3 * patch;
  const result = results + 4 * RESULT_WORDS * patch;
  kernel.searchPatch(board[Word.Job], board[tile], board[tile + 1], board[tile + 2], scratch, result);
  Atomics.compareExchange(board, Word.Signatures + patch, unsigned, number);
  if (number > 0) Atomics.notify(board, Word.Signatures + patch);
}
