// Runs kernels/cloud-search.wgsl on a WebGPU device that holds the map.
import type { BatchResult } from '../../../matching/points/patch-pool.js';
import {
  bufferBytes,
  GROUP_SIZE,
  LEAF_POINTS_BYTE,
  Report,
  shaderSource,
  SLOTS_PER_PATCH,
  YAW_MASKS_BYTE,
} from './shader.js';

/** The numbers of the WebGPU specification, which Node has no globals for. */
const Usage = { MapRead: 1, CopyFrom: 4, CopyTo: 8, Storage: 128, Indirect: 256 } as const;
const [COMPUTE_STAGE, MAP_READ] = [4, 1];
const ERROR_KINDS = ['validation', 'out-of-memory', 'internal'] as const;
const STAGES = ['gatherTiles', 'branchNodes', 'offerSpilled', 'scoreLeaves', 'collectLeaves'] as const;
const COLLECTING_GROUPS = 64;
/** So many leaves come back with the counts. More take a second read. */
const USUAL_LEAVES = 1024;

type Stage = (typeof STAGES)[number];

export interface DeviceBatch {
  readonly tier: number;
  readonly header: Int32Array;
  readonly yawCount: number;
  readonly patches: Int32Array;
  readonly yawMasks: Int32Array;
  /** Absent while they are those of the batch before. */
  readonly points?: { readonly ofNodes: Uint32Array; readonly ofLeaves: Uint32Array };
}

export interface DeviceResult extends BatchResult {
  /** How often the frontier was filled. */
  readonly rounds: number;
}

export class DeviceSearch {
  private readonly buffers: Record<keyof ReturnType<typeof bufferBytes>, GPUBuffer>;
  private readonly leafGroups: GPUBuffer;
  private readonly readback: GPUBuffer;
  private readonly tierLayout: GPUBindGroupLayout;
  private readonly bindings: GPUBindGroup;
  private readonly pipelines: Record<Stage, GPUComputePipeline>;
  private readonly tiers: { parts: GPUBuffer[]; bindings: GPUBindGroup }[] = [];

  constructor(
    private readonly device: GPUDevice,
    private readonly frontierNodes: number,
  ) {
    const bytes = bufferBytes(frontierNodes);
    const [batch, points, work, report] = Object.values(bytes).map((size) => this.storage(size));
    this.buffers = { batch, points, work, report };
    this.leafGroups = device.createBuffer({ size: 12, usage: Usage.Indirect | Usage.CopyTo });
    device.queue.writeBuffer(this.leafGroups, 0, Uint32Array.of(0, 1, 1));
    this.readback = device.createBuffer({ size: bytes.report, usage: Usage.MapRead | Usage.CopyTo });

    const layoutOf = (...types: GPUBufferBindingType[]): GPUBindGroupLayout =>
      device.createBindGroupLayout({
        entries: types.map((type, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer: { type } })),
      });
    const workLayout = layoutOf('read-only-storage', 'read-only-storage', 'storage', 'storage');
    this.tierLayout = layoutOf('read-only-storage', 'read-only-storage', 'read-only-storage');
    this.bindings = this.bind(workLayout, [batch, points, work, report]);
    const layout = device.createPipelineLayout({ bindGroupLayouts: [workLayout, this.tierLayout] });
    const module = device.createShaderModule({ code: shaderSource(frontierNodes) });
    this.pipelines = Object.fromEntries(
      STAGES.map((entryPoint) => [
        entryPoint,
        device.createComputePipeline({ layout, compute: { module, entryPoint } }),
      ]),
    ) as Record<Stage, GPUComputePipeline>;
  }

  /** Makes room for a tier's index, tiles and leaf bricks. */
  addTier(partBytes: number[]): void {
    const parts = partBytes.map((size) => this.storage(size));
    this.tiers.push({ parts, bindings: this.bind(this.tierLayout, parts) });
  }

  writeTier(tier: number, part: number, byte: number, bytes: Uint8Array): void {
    this.write(this.tiers[tier].parts[part], byte, bytes);
  }

  async run(batch: DeviceBatch): Promise<DeviceResult> {
    const { header, patches, yawMasks, points } = batch;
    this.write(this.buffers.batch, 0, Int32Array.of(...header, patches.length / 3, ...patches));
    this.write(this.buffers.batch, YAW_MASKS_BYTE, yawMasks);
    if (points) {
      this.write(this.buffers.points, 0, points.ofNodes);
      this.write(this.buffers.points, LEAF_POINTS_BYTE, points.ofLeaves);
    }
    let report = await this.read(this.encodeRound(batch, true), USUAL_LEAVES);
    const nodesExpanded = report[Report.WordsScored] + report[Report.Offered];
    let rounds = 1;
    for (; report[Report.Offered] > this.frontierNodes; rounds++) {
      report = await this.read(this.encodeRound(batch, false), USUAL_LEAVES);
    }
    const count = report[Report.LeafCount];
    if (count > USUAL_LEAVES) report = await this.read(this.device.createCommandEncoder(), count);

    // They came in no order, and the CPU's is that of the slots.
    const starts = Array.from({ length: count }, (_, i) => Report.Leaves + 2 * i);
    const leaves = starts
      .sort((a, b) => report[a] - report[b])
      .flatMap((start) => [Math.floor(report[start] / SLOTS_PER_PATCH), report[start + 1]]);
    return { leaves, nodesExpanded, lookups: report[Report.Lookups], rounds };
  }

  private encodeRound({ tier, patches, yawCount }: DeviceBatch, isFirst: boolean): GPUCommandEncoder {
    const encoder = this.device.createCommandEncoder();
    const { report } = this.buffers;
    const dispatch = (stage: Stage, groups: number | GPUBuffer): void => {
      const pass = encoder.beginComputePass();
      pass.setPipeline(this.pipelines[stage]);
      pass.setBindGroup(0, this.bindings);
      pass.setBindGroup(1, this.tiers[tier].bindings);
      if (typeof groups === 'number') pass.dispatchWorkgroups(groups);
      else pass.dispatchWorkgroupsIndirect(groups, 0);
      pass.end();
    };
    const patchCount = patches.length / 3;
    encoder.clearBuffer(report, 0, 4 * (isFirst ? Report.Leaves : Report.WordsScored));
    if (isFirst) dispatch('gatherTiles', patchCount);
    dispatch(isFirst ? 'branchNodes' : 'offerSpilled', Math.ceil((patchCount * yawCount) / GROUP_SIZE));
    encoder.copyBufferToBuffer(report, 4 * Report.LeafGroups, this.leafGroups, 0, 4);
    dispatch('scoreLeaves', this.leafGroups);
    dispatch('collectLeaves', COLLECTING_GROUPS);
    return encoder;
  }

  /** Submits the commands, and returns the report up to its first `leaves` leaves. */
  private async read(encoder: GPUCommandEncoder, leaves: number): Promise<Uint32Array> {
    const { readback } = this;
    const bytes = 4 * Report.Leaves + 8 * leaves;
    encoder.copyBufferToBuffer(this.buffers.report, 0, readback, 0, bytes);
    // Refused commands would leave the last report in place, and a spill in it would never end.
    await checked(this.device, () => this.device.queue.submit([encoder.finish()]));
    await readback.mapAsync(MAP_READ, 0, bytes);
    const report = new Uint32Array(readback.getMappedRange(0, bytes).slice(0));
    readback.unmap();
    return report;
  }

  private write(buffer: GPUBuffer, byte: number, values: ArrayBufferView): void {
    this.device.queue.writeBuffer(buffer, byte, values.buffer, values.byteOffset, values.byteLength);
  }

  private storage(size: number): GPUBuffer {
    return this.device.createBuffer({ size, usage: Usage.Storage | Usage.CopyFrom | Usage.CopyTo });
  }

  private bind(layout: GPUBindGroupLayout, buffers: GPUBuffer[]): GPUBindGroup {
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    return this.device.createBindGroup({ layout, entries });
  }
}

/** WebGPU throws nothing: it skips a call that fails, and tells only those who ask. */
export async function checked<Result>(device: GPUDevice, work: () => Result): Promise<Awaited<Result>> {
  for (const kind of ERROR_KINDS) device.pushErrorScope(kind);
  const result = await work();
  const error = (await Promise.all(ERROR_KINDS.map(() => device.popErrorScope()))).find(Boolean);
  if (error) throw new Error(error.message);
  return result;
}
