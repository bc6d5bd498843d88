// The tree chooses leaves by a sample, and so favours those that the sample happens to flatter. Before a leaf is worth
// a refinement, all the points have their say.
import { FULL_CREDIT } from '../grid-layout';
import { Block, Lanes, ROUND_POINTS, scratchBlock, scratchProbes } from './blocks';
import { angleCount, levelAt, tableAt } from './levels';
import { pointCount, Turned, turns } from './probes';

/** The 3 x 3 lanes at the start of a block. */
const NEIGHBOURS: i32 = 0x070707;

function scoreAll(block: Block): void {
  const level = levelAt(0);
  const probes = scratchProbes();
  const rowBytes = i32x4.splat(level.rowBytes);
  const plane = i32x4.splat(tableAt(level, 0).firstPlane * level.planeBytes);
  const cosine = v128.load32_splat(turns + 8 * block.angle);
  const sine = v128.load32_splat(turns + 8 * block.angle, 4);
  for (let i = 0; i < ((pointCount + ROUND_POINTS - 1) & -ROUND_POINTS); i += 4) {
    const row = i32x4.add(i32x4.mul(Turned.y(4 * i, cosine, sine), rowBytes), plane);
    const probe = i32x4.add(row, i32x4.shl(Turned.x(4 * i, cosine, sine), 1));
    v128.store(probes + 4 * i, v128.and(probe, Turned.exist(i, pointCount)));
  }
  block.score(level.wordAt(block.x, block.y), probes, pointCount);
}

/** Moves the x, y and angle at `leaf` by up to a step each, to where all the points fit best, and returns their score. */
export function stepToBest(leaf: usize): f64 {
  const x = load<i32>(leaf);
  const y = load<i32>(leaf, 4);
  const middle = load<i32>(leaf, 8);
  const block = scratchBlock();
  let best = i32.MAX_VALUE;
  for (let angle = max(0, middle - 1); angle <= min(angleCount - 1, middle + 1); angle++) {
    block.place(0, x - 1, y - 1, angle);
    scoreAll(block);
    block.keep(NEIGHBOURS & block.lanesInWindow());
    const cost = Lanes.least(block.quarters());
    if (cost >= best) continue;
    best = cost;
    block.writeLeaf(cost, leaf);
  }
  return 1 - <f64>best / <f64>(FULL_CREDIT * pointCount);
}
