// Works out the batches of a point map's searches on a GPU, to the same results as a PatchPool.
import type { Arena } from '../../../kernels/arena.js';
import { type SearchTier, TILE_BYTES } from '../../../map/points/search-tier.js';
import { brickPlaces } from '../../../map/points/voxel-table.js';
import type { Batch } from '../../../matching/points/patch-pool.js';
import { NODE_YAWS, type SearchJob } from '../../../matching/points/search-job.js';
import { SEARCH_POINTS } from '../../../matching/points/search-points.js';
import { DeviceProcess } from './device-process.js';
import type { DeviceResult } from './device-search.js';

/** It holds a usual batch, and one dispatch over it stays far below the time after which a driver resets the GPU. */
const FRONTIER_NODES = 1 << 18;
const UPLOAD_BYTES = 1 << 22;
/** Compiling shaders is slow, and so is everything on a software adapter. */
const PATIENCE_MS = { slow: 120_000, hardware: 5000 };

export interface GpuOptions {
  readonly needsHardware?: boolean;
  readonly frontierNodes?: number;
}

export class GpuBatches {
  private readonly process = new DeviceProcess(PATIENCE_MS.slow);
  private sent?: { job: SearchJob; aimCount: number };

  constructor(
    private readonly arena: Arena,
    private readonly tiers: readonly SearchTier[],
  ) {}

  /** Puts the map on the device, and returns the adapter's name. A failure's message says why that can't be done. */
  async open({ needsHardware, frontierNodes = FRONTIER_NODES }: GpuOptions = {}): Promise<string> {
    try {
      const { name, isSoftware, maxBufferBytes } = await this.process.call('findAdapter');
      if (needsHardware && isSoftware) throw new Error(`the only adapter is ${name}`);
      const largest = Math.max(...this.tiers.flatMap((tier) => [tier.tiles.count * TILE_BYTES, tier.leafBricks.bytes]));
      if (largest > maxBufferBytes) {
        const [needed, allowed] = [largest, maxBufferBytes].map((bytes) => Math.ceil(bytes / 2 ** 20));
        throw new Error(`the map needs a buffer of ${needed} MiB, and ${name} allows ${allowed} MiB`);
      }
      await this.process.call('compile', frontierNodes);
      for (const [number, tier] of this.tiers.entries()) await this.upload(number, tier);
      if (!isSoftware) this.process.patienceMs = PATIENCE_MS.hardware;
      return name;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** After a failure the device is gone. */
  run({ job, patches, yawMasks }: Batch): Promise<DeviceResult> {
    const { yawCount, aimCount } = job;
    const isSent = this.sent?.job === job && this.sent.aimCount === aimCount;
    this.sent = { job, aimCount };
    const count = yawCount * SEARCH_POINTS;
    const points = isSent
      ? undefined
      : { ofNodes: job.nodePoints.subarray(0, count), ofLeaves: job.leafPoints.subarray(0, NODE_YAWS * count) };
    const tier = this.tiers.indexOf(job.tier);
    return this.process.call('run', { tier, header: job.header, yawCount, patches, yawMasks, points });
  }

  close(): Promise<void> {
    return this.process.close();
  }

  private async upload(number: number, { tileTable, tiles, leafBricks }: SearchTier): Promise<void> {
    // The map's own hash needs 64-bit integers, which WGSL lacks, so the device bisects a sorted list.
    const index = brickPlaces(this.arena, tileTable)
      .map((place, brick) => [...place, brick + 1])
      .sort((a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
    const parts = [
      new Uint8Array(Int32Array.from(index.flat()).buffer),
      this.arena.view(Uint8Array, tiles.address, tiles.count * TILE_BYTES),
      this.arena.view(Uint8Array, leafBricks.address, leafBricks.bytes),
    ];
    const partBytes = parts.map(({ length }) => length);
    await this.process.call('addTier', partBytes);
    for (const [part, bytes] of parts.entries()) {
      for (let byte = 0; byte < bytes.length; byte += UPLOAD_BYTES) {
        await this.process.call('writeTier', number, part, byte, bytes.subarray(byte, byte + UPLOAD_BYTES));
      }
    }
  }
}
