export const COLOURS = {
  ink: '#0f172a',
  soft: '#5b6b82',
  grid: '#eef2f6',
  ours: '#2563eb',
  scan: '#2563eb',
  hypothesis: '#ea580c',
  reference: '#64748b',
  referenceHalo: '#b6c2d2',
  other: '#c026d3',
  loss: '#dc2626',
  added: '#06b6d4',
  cleared: '#f43f5e',
  trusted: '#059669',
};

/** By tens. The step at 60, from where a pose is trusted, is one of lightness too, for those who can't tell the hues. */
export const CONFIDENCE_COLOURS = [
  ...['#dc2626', '#e5401f', '#ee5f17', '#f57e10', '#f89b0d', '#fbb60c'],
  ...['#2dbdb0', '#16ab9b', '#0a9c84', '#068f72'],
];

export const confidenceColour = (confidence: number): string =>
  CONFIDENCE_COLOURS[Math.min(CONFIDENCE_COLOURS.length - 1, Math.floor(confidence / 10))];
