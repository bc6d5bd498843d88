// The map topic. One map is prepared at a time, and of those that arrive meanwhile only the last.
import { createHash } from 'node:crypto';
import { InputError, messageOf } from '../../errors.js';
import { fromGridMessage } from '../../formats/conversions.js';
import type { OccupancyGridMessage } from '../../formats/messages.js';
import type { OccupancyGrid } from '../../map/map-source.js';
import { LATCHED_QOS } from '../bus.js';
import { frameName } from '../tf-buffer.js';
import type { GridOpener, NodeMap } from './localizer-ports.js';
import type { NodeContext } from './node-context.js';

function keyOf({ width, cellMetres, mapFromGrid, cells }: OccupancyGrid): string {
  return createHash('sha256')
    .update(JSON.stringify([width, cellMetres, mapFromGrid]))
    .update(cells)
    .digest('hex');
}

export class MapInput {
  private newestKey = '';
  private next?: { readonly grid: OccupancyGrid; readonly key: string };
  private preparing?: Promise<void>;
  private adopted = false;
  private closed = false;
  private refusal?: string;
  private frameProblem?: string;

  constructor(
    private readonly context: NodeContext,
    private readonly openGrid: GridOpener,
    private readonly adopt: (map: NodeMap) => Promise<void>,
  ) {}

  listen(): void {
    this.context.subscribe(this.context.parameters.map_topic, 'nav_msgs/msg/OccupancyGrid', LATCHED_QOS, (message) =>
      this.onMap(message),
    );
  }

  problems(): string[] {
    const topic = this.context.parameters.map_topic;
    const waiting = this.preparing
      ? 'No map yet: it is being prepared.'
      : `No map yet on ${topic}. Start a map server and activate it, or set map_file.`;
    return [this.refusal ?? (this.adopted ? undefined : waiting), this.frameProblem].flatMap((text) => text ?? []);
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.preparing;
  }

  private get satisfied(): boolean {
    return this.closed || (this.adopted && this.context.parameters.first_map_only);
  }

  private onMap(message: OccupancyGridMessage): void {
    if (this.satisfied) return;
    const { global_frame_id } = this.context.parameters;
    const frame = frameName(message.header.frame_id) || global_frame_id;
    this.frameProblem =
      frame === global_frame_id
        ? undefined
        : `The map is in frame ${frame}, but global_frame_id is ${global_frame_id}.`;
    try {
      const grid = fromGridMessage(message);
      const key = keyOf(grid);
      if (key === this.newestKey) return;
      this.newestKey = key;
      this.next = { grid, key };
      this.preparing ??= this.prepareWaiting().finally(() => (this.preparing = undefined));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.newestKey = '';
      this.refuse(error);
    }
  }

  private async prepareWaiting(): Promise<void> {
    while (this.next && !this.satisfied) {
      const { grid, key } = this.next;
      this.next = undefined;
      try {
        const map = await this.openGrid(grid, key);
        if (this.closed) return await map.close();
        this.adopted = true;
        this.refusal = undefined;
        await this.adopt(map);
      } catch (error) {
        // The same map is worth another try unless the fault was its own.
        if (!(error instanceof InputError)) this.newestKey = '';
        this.refuse(error);
      }
    }
    this.next = undefined;
  }

  private refuse(error: unknown): void {
    const kept = this.adopted ? ' The one before stays in use.' : '';
    this.refusal = `The map on ${this.context.parameters.map_topic} can't be used: ${messageOf(error)}.${kept}`;
  }
}
