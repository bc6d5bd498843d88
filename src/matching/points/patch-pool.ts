// Searches a batch of patches on every thread that has joined in.
//
// A patch's result depends on the job alone, so it does not matter who works it out. Each thread writes to memory of
// its own and then marks the patch done with its id. One that is claimed and not done in time is done again by the
// caller, so a thread that dies or stalls costs a moment and nothing else.
import { SCRATCH_BYTES } from '../../kernels/cloud.js';
import type { Workspace } from '../../map/points/voxel-table.js';
import { MAX_SECTORS, type Patches, type SearchJob } from './search-job.js';

export const MAX_BATCH_PATCHES = 512;
const RESULT_WORDS = 16 + 128 * MAX_SECTORS;
const PATIENCE_MS = 200;
/** Under a millisecond's worth. Most waits are shorter than waking from sleep would be. */
const SPINS = 30_000;
/** `Turn` has the batch's number above the count of its unclaimed patches. */
const Word = {
  Turn: 0,
  Job: 16,
  DoneBy: 32,
  Tiles: 32 + MAX_BATCH_PATCHES,
  Yaws: 32 + 4 * MAX_BATCH_PATCHES,
  End: 32 + 6 * MAX_BATCH_PATCHES,
};
const COUNT_BITS = 10;
const COUNT_MASK = (1 << COUNT_BITS) - 1;

export interface Batch extends Patches {
  readonly job: SearchJob;
  /** Once this holds, no more patches need be begun. */
  readonly isLate?: () => boolean;
}

export interface BatchResult {
  /** Pairs of a patch's place in the batch and a leaf, by patch. */
  readonly leaves: number[];
  readonly nodesExpanded: number;
  /** Each tests one point at a word of poses. */
  readonly lookups: number;
  /** Whether some patches were left out because it was late. */
  readonly isCut?: boolean;
}

/** What a thread needs to join in: its id, and the addresses of the shared queue and its own memory. */
export interface WorkerSlot {
  readonly id: number;
  readonly queue: number;
  readonly scratch: number;
  readonly results: number;
}

export class PatchPool {
  private readonly queue: Int32Array;
  private readonly slots: WorkerSlot[] = [];
  private batchNumber = 0;

  constructor(private readonly space: Workspace) {
    this.queue = space.arena.array(Int32Array, Word.End);
    this.addSlot();
  }

  /** For `servePatches` on another thread, and on any that replaces it. */
  addSlot(): WorkerSlot {
    const { arena } = this.space;
    const slot = {
      id: this.slots.length,
      queue: this.queue.byteOffset,
      scratch: arena.allocate(SCRATCH_BYTES),
      results: arena.allocate(4 * RESULT_WORDS * MAX_BATCH_PATCHES),
    };
    this.slots.push(slot);
    return slot;
  }

  run({ job, patches, yawMasks, isLate }: Batch): BatchResult {
    const { queue, space, slots } = this;
    const count = patches.length / 3;
    this.batchNumber = (this.batchNumber % 2 ** 20) + 1;
    const pending = -this.batchNumber;
    queue[Word.Job] = job.header.byteOffset;
    queue.set(patches, Word.Tiles);
    queue.set(yawMasks, Word.Yaws);
    queue.fill(pending, Word.DoneBy, Word.DoneBy + count);
    Atomics.store(queue, Word.Turn, (this.batchNumber << COUNT_BITS) | count);
    if (count > 1) Atomics.notify(queue, Word.Turn);
    claimAll(space, queue, slots[0], isLate);
    const leftOut = Atomics.and(queue, Word.Turn, ~COUNT_MASK) & COUNT_MASK;

    const results = slots.map((slot) => space.arena.view(Uint32Array, slot.results, RESULT_WORDS * count));
    const leaves: number[] = [];
    let nodesExpanded = 0;
    let lookups = 0;
    for (let patch = leftOut; patch < count; patch++) {
      const doneBy = Word.DoneBy + patch;
      if (!awaitChange(queue, doneBy, pending, PATIENCE_MS)) {
        searchPatch(space, queue, slots[0], patch, pending);
      }
      const result = results[Atomics.load(queue, doneBy)];
      const start = RESULT_WORDS * patch;
      nodesExpanded += result[start + 1];
      lookups += result[start + 2];
      for (let i = 0; i < result[start]; i++) leaves.push(patch, result[start + 3 + i]);
    }
    return { leaves, nodesExpanded, lookups, isCut: leftOut > 0 };
  }
}

/** Works for a pool until the thread is ended. */
export function servePatches(space: Workspace, slot: WorkerSlot): never {
  const queue = space.arena.view(Int32Array, slot.queue, Word.End);
  for (;;) awaitChange(queue, Word.Turn, claimAll(space, queue, slot), Infinity);
}

/** False if the word still has `value` after `ms`. */
function awaitChange(queue: Int32Array, word: number, value: number, ms: number): boolean {
  for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(queue, word) !== value) return true;
  // A wake-up is no change: it may be a late one from the batch before.
  const until = performance.now() + ms;
  while (Atomics.load(queue, word) === value)
    if (Atomics.wait(queue, word, value, until - performance.now()) === 'timed-out') return false;
  return true;
}

/** From the last patch to the first. Returns the turn at which nothing was left, or it was late. */
function claimAll(space: Workspace, queue: Int32Array, slot: WorkerSlot, isLate?: () => boolean): number {
  for (;;) {
    const turn = Atomics.load(queue, Word.Turn);
    const unclaimed = turn & COUNT_MASK;
    if (unclaimed === 0 || isLate?.()) return turn;
    if (Atomics.compareExchange(queue, Word.Turn, turn, turn - 1) !== turn) continue;
    searchPatch(space, queue, slot, unclaimed - 1, -(turn >> COUNT_BITS));
  }
}

function searchPatch(
  { kernel }: Workspace,
  queue: Int32Array,
  { id, scratch, results }: WorkerSlot,
  patch: number,
  pending: number,
): void {
  const tile = Word.Tiles + 3 * patch;
  const yaws = Word.Yaws + 2 * patch;
  const result = results + 4 * RESULT_WORDS * patch;
  kernel.searchPatch(
    queue[Word.Job],
    queue[tile],
    queue[tile + 1],
    queue[tile + 2],
    queue[yaws],
    queue[yaws + 1],
    scratch,
    result,
  );
  Atomics.compareExchange(queue, Word.DoneBy + patch, pending, id);
  if (id > 0) Atomics.notify(queue, Word.DoneBy + patch);
}
