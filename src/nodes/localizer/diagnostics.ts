// Tells the operator what is wrong, on /diagnostics and once in the log.
import { type Messages, toTime } from '../../formats/messages.js';
import type { Estimate, LocalizerEvent } from '../../localizer/types.js';
import { DEFAULT_QOS, type Publisher } from '../bus.js';
import type { NodeContext } from './node-context.js';

const [OK, WARN, ERROR] = [0, 1, 2];
/** A fault that comes and goes is announced again only after this long without it. */
const QUIET_SECONDS = 60;
const RELOCATION_SHOWN_SECONDS = 10;

/** A problem stays the same one while only its figures change. */
const kindOf = (problem: string): string => problem.replace(/\b\d+(\.\d+)?\b/g, '');

function explainSearch({ fit }: Estimate): string {
  if (!fit) return 'No place on the map fits the scans yet.';
  const percent = Math.round(100 * fit.onSurface);
  return `No place is certain yet. At the best, ${percent}% of the scan lies on the map. Driving tells look-alikes apart.`;
}

export class Diagnostics {
  private readonly publisher: Publisher<Messages['diagnostic_msgs/msg/DiagnosticArray']>;
  private readonly lastSeenAt = new Map<string, number>();
  private relocation = { count: 0, message: '', at: -Infinity };

  constructor(private readonly context: NodeContext) {
    this.publisher = context.publisher('/diagnostics', 'diagnostic_msgs/msg/DiagnosticArray', DEFAULT_QOS);
  }

  get wanted(): boolean {
    return this.publisher.hasSubscribers();
  }

  note({ kind, message }: LocalizerEvent): void {
    if (kind !== 'relocated') return;
    this.relocation = { count: this.relocation.count + 1, message, at: this.context.steady.now() };
  }

  /** Those of the problems that have not been seen lately. */
  newAmong(problems: readonly string[]): string[] {
    const now = this.context.steady.now();
    for (const [kind, seenAt] of this.lastSeenAt) if (now - seenAt > QUIET_SECONDS) this.lastSeenAt.delete(kind);
    const fresh = problems.filter((problem) => !this.lastSeenAt.has(kindOf(problem)));
    for (const problem of problems) this.lastSeenAt.set(kindOf(problem), now);
    return fresh;
  }

  publish(estimate: Estimate, problems: readonly string[]): void {
    const { bus, steady } = this.context;
    const { state, confidence, fit } = estimate;
    const notes = [...problems];
    if (steady.now() - this.relocation.at < RELOCATION_SHOWN_SECONDS) notes.unshift(this.relocation.message);
    if (state === 'searching' && notes.length === 0) notes.push(explainSearch(estimate));
    const values = {
      state,
      confidence,
      relocations: this.relocation.count,
      ...(fit && {
        'scan on surfaces (%)': Math.round(100 * fit.onSurface),
        'scan through surfaces (%)': Math.round(100 * fit.throughSurface),
      }),
      ...Object.fromEntries(problems.map((problem, i) => [`problem ${i + 1}`, problem])),
    };
    this.publisher.publish({
      header: { stamp: toTime(bus.now()), frame_id: '' },
      status: [
        {
          level: state === 'searching' ? ERROR : state === 'degraded' || notes.length > 0 ? WARN : OK,
          name: `${bus.nodeName.slice(1)}: localization`,
          message: notes.length > 0 ? `${state}: ${notes.join(' ')}` : state,
          hardware_id: 'scanlock',
          values: Object.entries(values).map(([key, value]) => ({ key, value: String(value) })),
        },
      ],
    });
  }
}
