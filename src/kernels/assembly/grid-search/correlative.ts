import { CLOSED, Lanes, scratchBlock } from './blocks';
import { angleCount, highX, highY, levelAt, lowX, lowY, SAMPLE_POINTS } from './levels';
import { sampleCount } from './probes';

/**
 * The leaf of the window with the least cost plus penalty, which grows with the squares of its distances from (x, y)
 * and from the middle angle. Writes its x, y and angle to `out` and returns that sum.
 */
export function correlate(x: f32, y: f32, perNodeSquared: f32, perAngleSquared: f32, out: usize): i32 {
  const level = levelAt(0);
  const block = scratchBlock();
  let best = CLOSED;
  // From the middle outwards, where the best is likely to be and then cuts the rest short.
  for (let turn = 0; turn < angleCount; turn++) {
    const fromMiddle = turn & 1 ? -((turn + 1) >> 1) : turn >> 1;
    const angle = (angleCount >> 1) + fromMiddle;
    const turnPenalty = <i32>(perAngleSquared * <f32>(fromMiddle * fromMiddle));
    const probes = level.probes + 4 * SAMPLE_POINTS * angle;
    for (let row = lowY; row <= highY; row += 4) {
      for (let column = lowX; column <= highX && best > turnPenalty; column += 8) {
        block.score(level.wordAt(column, row), probes, sampleCount);
        if (Lanes.least(block.quarters()) + turnPenalty >= best) continue;
        block.place(0, column, row, angle);
        block.keep(block.lanesInWindow());
        const dx = <f32>column - x;
        const dy = <f32>row - y;
        block.row0 = penalized(block.row0, dx, dy, perNodeSquared);
        block.row1 = penalized(block.row1, dx, dy + 1, perNodeSquared);
        block.row2 = penalized(block.row2, dx, dy + 2, perNodeSquared);
        block.row3 = penalized(block.row3, dx, dy + 3, perNodeSquared);
        const cost = Lanes.least(block.quarters());
        if (cost + turnPenalty >= best) continue;
        best = cost + turnPenalty;
        block.writeLeaf(cost, out);
      }
    }
  }
  return best;
}

function penalized(row: v128, dx: f32, dy: f32, perNodeSquared: f32): v128 {
  const penalty = i16x8.narrow_i32x4_u(penalties(dx, dy, perNodeSquared), penalties(dx + 4, dy, perNodeSquared));
  return i16x8.add_sat_u(row, penalty);
}

function penalties(firstDx: f32, dy: f32, perNodeSquared: f32): v128 {
  const dx = f32x4.add(f32x4.splat(firstDx), f32x4(0, 1, 2, 3));
  const squared = f32x4.add(f32x4.mul(dx, dx), f32x4.splat(dy * dy));
  return i32x4.trunc_sat_f32x4_s(f32x4.mul(squared, f32x4.splat(perNodeSquared)));
}
