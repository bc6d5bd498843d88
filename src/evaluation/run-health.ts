// The health of a whole run: its sensors, all that was found amiss with them, and why each stretch has no pose.
import type { NoPoseCause } from '../localizer/types.js';
import { CAUSE_TEXTS, describeCadence, type Health, kindOf, type SensorHealth } from '../nodes/localizer/health.js';
import type { ScanRecord } from '../nodes/localizer/localizer-ports.js';

/** The longest ones are kept. */
const MAX_STRETCHES = 20;
const STRETCHES_IN_WORDS = 5;
const MAX_FINDINGS = 50;

/** Times are seconds since the first scan. */
interface Finding {
  readonly message: string;
  readonly fromSeconds: number;
  /** Null if it stood when the run ended. */
  readonly untilSeconds: number | null;
}

interface Stretch {
  readonly fromSeconds: number;
  readonly untilSeconds: number;
  readonly cause: NoPoseCause;
  readonly message: string;
}

export interface RunHealth {
  /** Whose poses were given. */
  readonly frame: string;
  readonly sensors: readonly SensorHealth[];
  readonly unused: readonly string[];
  readonly corrected: readonly string[];
  readonly setAside: readonly Finding[];
  readonly problems: readonly Finding[];
  readonly withoutPose: { readonly count: number; readonly seconds: number; readonly longest: readonly Stretch[] };
}

/** What is known before the run. */
export type KnownHealth = Pick<RunHealth, 'frame'> &
  Partial<Pick<Health, 'unused' | 'corrected' | 'problems'>> & {
    /** Read after the run. */
    readonly bagFlaws?: readonly string[];
  };

class Findings {
  private readonly byKind = new Map<string, Finding>();

  get all(): Finding[] {
    return [...this.byKind.values()];
  }

  update(messages: readonly string[], seconds: number): void {
    const { byKind } = this;
    for (const [kind, finding] of byKind)
      byKind.set(kind, { ...finding, untilSeconds: finding.untilSeconds ?? seconds });
    for (const message of messages) {
      const known = byKind.get(kindOf(message));
      if (known || byKind.size < MAX_FINDINGS)
        byKind.set(kindOf(message), { message, fromSeconds: known?.fromSeconds ?? seconds, untilSeconds: null });
    }
  }
}

const lengthOf = ({ fromSeconds, untilSeconds }: Stretch): number => untilSeconds - fromSeconds;

export class HealthLog {
  private latest?: Health;
  private readonly setAside = new Findings();
  private readonly problems = new Findings();
  private seconds = 0;
  private open?: { readonly fromSeconds: number; readonly scansByCause: Map<NoPoseCause, number> };
  private readonly withoutPose = { count: 0, seconds: 0, longest: [] as Stretch[] };

  constructor(private readonly known: KnownHealth) {}

  update(health: Health): void {
    this.latest = health;
    this.setAside.update(health.setAside, this.seconds);
    this.problems.update(health.problems, this.seconds);
  }

  addScan({ estimate: { cause } }: ScanRecord, seconds: number): void {
    this.seconds = seconds;
    if (cause) {
      const { scansByCause } = (this.open ??= { fromSeconds: seconds, scansByCause: new Map<NoPoseCause, number>() });
      scansByCause.set(cause, (scansByCause.get(cause) ?? 0) + 1);
    } else this.closeStretch();
  }

  finish(): RunHealth {
    this.closeStretch();
    const { known, latest, withoutPose } = this;
    const messages = [...(known.bagFlaws ?? []).map((flaw) => `${flaw}.`), ...(known.problems ?? [])];
    const standing = messages.map((message) => ({ message, fromSeconds: 0, untilSeconds: null }));
    return {
      frame: known.frame,
      sensors: latest?.sensors ?? [],
      unused: [...(known.unused ?? []), ...(latest?.unused ?? [])],
      corrected: [...(known.corrected ?? []), ...(latest?.corrected ?? [])],
      setAside: this.setAside.all,
      problems: [...standing, ...this.problems.all],
      withoutPose: { ...withoutPose, longest: withoutPose.longest.toSorted((a, b) => a.fromSeconds - b.fromSeconds) },
    };
  }

  private closeStretch(): void {
    const { open, withoutPose } = this;
    if (!open) return;
    this.open = undefined;
    const { fromSeconds, scansByCause } = open;
    // One scan that is skipped is no stretch.
    if (scansByCause.size === 1 && scansByCause.get('no-scans') === 1) return;
    // A fault in the set-up takes some driving to show, but was there before.
    const [cause] = scansByCause.has('set-up')
      ? ['set-up' as const]
      : [...scansByCause].reduce((a, b) => (b[1] > a[1] ? b : a));
    const stretch = { fromSeconds, untilSeconds: this.seconds, cause, message: CAUSE_TEXTS[cause] };
    withoutPose.count++;
    withoutPose.seconds += lengthOf(stretch);
    withoutPose.longest = longestOf([...withoutPose.longest, stretch], MAX_STRETCHES);
  }
}

const longestOf = (stretches: readonly Stretch[], count: number): Stretch[] =>
  stretches.toSorted((a, b) => lengthOf(b) - lengthOf(a)).slice(0, count);

const span = (from: number, until: number): string => `From ${from.toFixed(1)} to ${until.toFixed(1)} s`;

export type HealthLine = [heading: string, text: string];

export function healthInWords({
  sensors,
  unused,
  corrected,
  setAside,
  problems,
  withoutPose,
}: RunHealth): HealthLine[] {
  const under = (heading: string, texts: readonly string[]): HealthLine[] => texts.map((text) => [heading, text]);
  const dated = ({ message, fromSeconds, untilSeconds }: Finding): string =>
    untilSeconds === null ? message : `${span(fromSeconds, untilSeconds)}: ${message}`;
  const shown = longestOf(withoutPose.longest, STRETCHES_IN_WORDS).sort((a, b) => a.fromSeconds - b.fromSeconds);
  const more = withoutPose.count - shown.length;
  return [
    ...under(
      'Used',
      sensors.map((each) => `${each.kind} ${each.name}: ${describeCadence(each)}.`),
    ),
    ...under('Left out', unused),
    ...under('Corrected', corrected),
    ...under('Set aside', setAside.map(dated)),
    ...under('Problem', problems.map(dated)),
    ...under(
      'No pose',
      shown.map((each) => `${span(each.fromSeconds, each.untilSeconds)}: ${each.message}`),
    ),
    ...under('No pose', more > 0 ? [`And in ${more} more, for ${withoutPose.seconds.toFixed(1)} s in all.`] : []),
  ];
}
