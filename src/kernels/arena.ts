import { readFileSync } from 'node:fs';
import { InputError } from '../errors.js';

const PAGE_BYTES = 65536;
const MAX_PAGES = 65536;
const CACHE_LINE_BYTES = 64;

const modules = new Map<string, WebAssembly.Module>();

/** Pairs of an address and its cache lines, in the order in which a thread was given them. It can be posted. */
export type Ledger = Uint32Array;
const LEDGER_ENTRIES = 4096;
const heirlooms = new WeakMap<WebAssembly.Memory, { readonly ledger: Ledger; next: number }>();

export const newLedger = (): Ledger => new Uint32Array(new SharedArrayBuffer(8 * LEDGER_ENTRIES));

/** This thread takes over what the one before it allocated, which must have ended, and leaves its own to the next. */
export const inherit = (memory: WebAssembly.Memory, ledger: Ledger): void =>
  void heirlooms.set(memory, { ledger, next: 0 });

interface ViewType<View> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): View;
  readonly BYTES_PER_ELEMENT: number;
}

/**
 * The memory of one kernel module, shared between threads: post `memory` and wrap it again.
 * Nothing is freed before the whole arena is. The first page holds the cursor and the module's constants.
 */
export class Arena {
  constructor(readonly memory = new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared: true })) {}

  /** One that reserves less address space, for what there may be many of. It must be known to fit. */
  static ofAtMost(bytes: number): Arena {
    return new Arena(new WebAssembly.Memory({ initial: 1, maximum: Math.ceil(bytes / PAGE_BYTES), shared: true }));
  }

  /** The address of zeroed bytes, aligned to a cache line. Any thread may call it. */
  allocate(bytes: number): number {
    const lines = Math.ceil(bytes / CACHE_LINE_BYTES);
    const heir = heirlooms.get(this.memory);
    const entry = heir?.ledger.subarray(heir.next, (heir.next += 2));
    if (entry?.length && entry[1] >= Math.max(1, lines))
      return this.view(Uint8Array, entry[0], bytes).fill(0).byteOffset;
    const cursor = new Uint32Array(this.memory.buffer, 0, 1);
    const address = PAGE_BYTES + Atomics.add(cursor, 0, lines) * CACHE_LINE_BYTES;
    const pages = Math.ceil((address + bytes) / PAGE_BYTES);
    if (pages > MAX_PAGES) throw new InputError('it needs more than the 4 GB that WebAssembly can address');
    this.reach(pages);
    if (entry?.length) entry.set([address, lines]);
    return address;
  }

  /** Views stay valid as the arena grows. */
  view<View>(type: ViewType<View>, address: number, length: number): View {
    this.reach(Math.ceil((address + length * type.BYTES_PER_ELEMENT) / PAGE_BYTES));
    return new type(this.memory.buffer, address, length);
  }

  /** A new zeroed array, whose `byteOffset` is its address. */
  array<View>(type: ViewType<View>, length: number): View {
    return this.view(type, this.allocate(length * type.BYTES_PER_ELEMENT), length);
  }

  /** The exports of `kernels/assembly/<name>/index.ts`. Each instance has its own globals. */
  instantiate<Exports>(name: string): Exports {
    const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(new URL(`${name}.wasm`, import.meta.url)));
    modules.set(name, module);
    return new WebAssembly.Instance(module, { env: { memory: this.memory } }).exports as Exports;
  }

  private reach(pages: number): void {
    if (pages * PAGE_BYTES <= this.memory.buffer.byteLength) return;
    // Growing by nothing makes this thread see what others have added.
    this.memory.grow(Math.max(0, pages - this.memory.grow(0)));
  }
}
