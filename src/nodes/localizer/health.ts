// The state of the inputs in plain words, which the diagnostics and a replay's results share.
import type { Findings, NoPoseCause } from '../../localizer/types.js';
import type { SensorClock } from './timeline.js';

export interface SensorHealth {
  readonly kind: 'LiDAR' | 'odometry' | 'IMU' | 'GNSS';
  /** Its topic, or its frames on tf. */
  readonly name: string;
  readonly messages: number;
  /** Between the gaps. Null with fewer than two messages. */
  readonly rateHz: number | null;
  /** Single messages that are missing from a steady stream. */
  readonly dropped: number;
  readonly gaps: number;
  readonly longestGapSeconds: number;
}

export interface Health extends Findings {
  readonly sensors: readonly SensorHealth[];
  /** The topics that are left out through no fault, such as a second copy of a LiDAR's sweeps. */
  readonly unused: readonly string[];
}

export const CAUSE_TEXTS: Record<NoPoseCause, string> = {
  'look-alike': 'Several places look alike. Drive on, or give an initial pose.',
  'off-map': 'The robot seems to be off the map.',
  'stale-map': 'The map seems to be out of date here. Give an initial pose, or refresh the map.',
  'other-map': 'No place fits the scans. The map may be of another building, or far out of date.',
  'few-returns': 'The scans have too few returns. The LiDAR is covered, or nothing is in range.',
  'set-up': "The sensors' set-up is at fault, not the map.",
  'no-scans': 'There are no scans that can be used.',
  starting: 'The first search is under way.',
};

/** A finding stays the same one while only its figures and its details change. */
export const kindOf = (finding: string): string => finding.replace(/-?\b\d+(\.\d+)?\b/g, '').split(/[,:] /)[0];

export function sensorHealthOf(
  kind: SensorHealth['kind'],
  { name, cadence }: Pick<SensorClock, 'name' | 'cadence'>,
): SensorHealth[] {
  const { messages, rateHz, dropped, gaps, longestGapSeconds } = cadence;
  return messages > 0 ? [{ kind, name, messages, rateHz, dropped, gaps, longestGapSeconds }] : [];
}

export function describeCadence({ rateHz, dropped, gaps, longestGapSeconds }: SensorHealth): string {
  if (rateHz === null) return 'one message';
  const longest = `${longestGapSeconds.toFixed(1)} s`;
  const gapText = gaps === 0 ? 'no gaps' : gaps === 1 ? `a gap of ${longest}` : `${gaps} gaps of up to ${longest}`;
  return `${rateHz.toFixed(1)} Hz, ${dropped > 0 ? `${dropped} dropped, ` : ''}${gapText}`;
}
