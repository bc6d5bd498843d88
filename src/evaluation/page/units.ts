// Numbers as people read them, in the report and on the terminal.

export function length(metres: number): string {
  if (metres < 0.00995) return `${(1000 * metres).toFixed(1)} mm`;
  return metres < 1 ? `${(100 * metres).toFixed(1)} cm` : `${metres.toFixed(2)} m`;
}

/** What rounds to zero has no sign. */
export const fixed = (value: number, decimals: number): string => Number(value.toFixed(decimals)).toFixed(decimals);

/** Rounded down, so that 100% means all. */
export const percent = (share: number): string => `${Math.floor(1000 * share + 1e-9) / 10}%`;

export const milliseconds = (ms: number): string => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;

export const count = (items: number): string => items.toLocaleString('en-US');

/** As m:ss. */
export function clock(seconds: number, decimals = 1): string {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals > 0 ? 3 + decimals : 2, '0');
  return `${Math.floor(rounded / 60)}:${rest}`;
}
