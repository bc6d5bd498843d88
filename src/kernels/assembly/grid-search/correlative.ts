import { angleCount, Block, CLOSED, highCosts, highX, highY, levelAt, lowCosts, lowX, lowY } from './blocks';

/**
 * The leaf of the window with the least cost plus penalty, which grows with the squares of its distances from (x, y)
 * and from the middle angle. Writes its x, y and angle to `out` and returns that sum.
 */
export function correlate(x: f32, y: f32, perNodeSquared: f32, perAngleSquared: f32, out: usize): i32 {
  const level = levelAt(0);
  let best = CLOSED;
  // From the middle outwards, where the best is likely to be and then cuts the rest short.
  for (let turn = 0; turn < angleCount; turn++) {
    const fromMiddle = turn & 1 ? -((turn + 1) >> 1) : turn >> 1;
    const angle = (angleCount >> 1) + fromMiddle;
    const turnPenalty = <i32>(perAngleSquared * <f32>(fromMiddle * fromMiddle));
    for (let row = lowY; row <= highY; row += 4) {
      for (let column = lowX; column <= highX && best > 0; column += 4) {
        if (
          !Block.score(
            level.table + row * level.rowBytes + 4 * column,
            level.probes,
            level.wanted,
            angle,
            Block.closedLanes(0, column, row),
            max(0, best - 1 - turnPenalty),
          )
        )
          continue;
        const dx = <f32>column - x;
        const dy = f32x4.add(f32x4.splat(<f32>row - y), f32x4(0, 1, 2, 3));
        const left = i16x8.narrow_i32x4_u(penalties(dx, dy, perNodeSquared), penalties(dx + 1, dy, perNodeSquared));
        const right = i16x8.narrow_i32x4_u(
          penalties(dx + 2, dy, perNodeSquared),
          penalties(dx + 3, dy, perNodeSquared),
        );
        const low = i16x8.add_sat_u(lowCosts, left);
        const high = i16x8.add_sat_u(highCosts, right);
        const cost = Block.least(low, high);
        if (cost + turnPenalty >= best) continue;
        best = cost + turnPenalty;
        const lane = Block.laneOf(low, high, cost);
        v128.store(out, i32x4(column + (lane >> 2), row + (lane & 3), angle, 0));
      }
    }
  }
  return best;
}

function penalties(dx: f32, dy: v128, perNodeSquared: f32): v128 {
  const squared = f32x4.add(f32x4.splat(dx * dx), f32x4.mul(dy, dy));
  return i32x4.trunc_sat_f32x4_s(f32x4.mul(squared, f32x4.splat(perNodeSquared)));
}
