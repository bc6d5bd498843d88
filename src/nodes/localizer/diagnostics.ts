// Tells the operator what is wrong, on /diagnostics and once in the log.
import { type Messages, toTime } from '../../formats/messages.js';
import type { Estimate, LocalizerEvent, NoPoseCause } from '../../localizer/types.js';
import { DEFAULT_QOS, type Publisher } from '../bus.js';
import { CAUSE_TEXTS, describeCadence, type Health, kindOf } from './health.js';
import type { NodeContext } from './node-context.js';

const [OK, WARN, ERROR] = [0, 1, 2];
/** A fault that comes and goes is announced again only after this long without it. */
const QUIET_SECONDS = 60;
/** A motion sensor is often in doubt for a moment, as while a time offset is learnt or after a kidnapping. */
const LASTING_SECONDS = 6;
const RELOCATION_SHOWN_SECONDS = 10;

const SAID_BY_PROBLEMS: readonly NoPoseCause[] = ['set-up', 'no-scans'];

const numbered = (name: string, texts: readonly string[]): Record<string, string> =>
  Object.fromEntries(texts.map((text, i) => [`${name} ${i + 1}`, text]));

export class Diagnostics {
  private readonly publisher: Publisher<Messages['diagnostic_msgs/msg/DiagnosticArray']>;
  private readonly lastSeenAt = new Map<string, number>();
  private firstSeenAt = new Map<string, number>();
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

  /** Those of the findings that have stood for a while. */
  lastingAmong(findings: readonly string[]): string[] {
    const now = this.context.steady.now();
    const { firstSeenAt } = this;
    this.firstSeenAt = new Map(findings.map(kindOf).map((kind) => [kind, firstSeenAt.get(kind) ?? now]));
    return findings.filter((finding) => now - (firstSeenAt.get(kindOf(finding)) ?? now) >= LASTING_SECONDS);
  }

  /** Those of the problems that have not been seen lately. */
  newAmong(problems: readonly string[]): string[] {
    const now = this.context.steady.now();
    for (const [kind, seenAt] of this.lastSeenAt) if (now - seenAt > QUIET_SECONDS) this.lastSeenAt.delete(kind);
    const fresh = problems.filter((problem) => !this.lastSeenAt.has(kindOf(problem)));
    for (const problem of problems) this.lastSeenAt.set(kindOf(problem), now);
    return fresh;
  }

  publish({ state, confidence, fit, cause }: Estimate, health: Health): void {
    const { bus, steady } = this.context;
    const problems = [...health.problems, ...health.setAside];
    const notes = [...problems];
    if (steady.now() - this.relocation.at < RELOCATION_SHOWN_SECONDS) notes.unshift(this.relocation.message);
    if (cause && (problems.length === 0 || !SAID_BY_PROBLEMS.includes(cause))) notes.push(CAUSE_TEXTS[cause]);
    const values = {
      state,
      confidence,
      relocations: this.relocation.count,
      ...(fit && {
        'scan on surfaces (%)': Math.round(100 * fit.onSurface),
        'scan through surfaces (%)': Math.round(100 * fit.throughSurface),
      }),
      ...(cause && { cause }),
      ...numbered('problem', problems),
      ...numbered('corrected', health.corrected),
      ...numbered('unused', health.unused),
      ...Object.fromEntries(health.sensors.map((each) => [`${each.kind} ${each.name}`, describeCadence(each)])),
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
