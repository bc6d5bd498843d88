import assert from 'node:assert/strict';

/** Each row of a poses.csv against the true pose with its stamp. */
export function judgeRun(csv, truths) {
  const byStamp = new Map(truths.map(({ stamp, pose }) => [stamp.toFixed(4), pose.position]));
  return csv
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => {
      const [stamp, , confidence, ...position] = line.split(',').map(parseFloat);
      const truth = byStamp.get(stamp.toFixed(4));
      assert.ok(truth, `there is a true pose at ${stamp}`);
      return {
        stamp,
        trusted: confidence >= 60,
        metresOff: Math.hypot(...truth.map((metres, axis) => metres - position[axis])),
      };
    });
}
