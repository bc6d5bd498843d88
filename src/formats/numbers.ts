const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** A finite decimal number, or undefined. `Number` alone takes "" for 0 and "0x10" for 16. */
export function parseDecimal(text: unknown): number | undefined {
  if (typeof text !== 'string' || !DECIMAL.test(text.trim())) return undefined;
  return Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** A count written in digits, or undefined. */
export const parseCount = (text: string | undefined): number | undefined =>
  text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
