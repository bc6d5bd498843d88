// Random scenes for the search of a point map, with the score worked out in plain loops.
import { fromPlanar, rotate, transformPoint } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { Arena } from '../../dist/kernels/arena.js';
import { FLAT } from '../../dist/kernels/cloud.js';
import { buildTier, Channel } from '../../dist/map/points/search-tier.js';
import { workspaceOn } from '../../dist/map/points/voxel-table.js';
import { PatchPool } from '../../dist/matching/points/patch-pool.js';
import { missesOf, SearchJob } from '../../dist/matching/points/search-job.js';
import { SEARCH_POINTS } from '../../dist/matching/points/search-points.js';

export const CELL_METRES = 0.5;
const PLANES = [
  { bits: FLAT | 63, channels: [Channel.Steep] },
  { bits: FLAT | (63 << 14), channels: [Channel.Level] },
  { bits: 63, channels: [Channel.Steep, Channel.Level] },
];

/** A scan of scattered points, and a map that holds most of them at a planted pose, among clutter. */
export function scatter(seed, radiusCells, clutter) {
  const random = new Random(seed);
  const within = (reach) => random.uniform(-reach, reach);
  const planted = { ...fromPlanar({ x: 0, y: 0, yaw: within(3) }), position: [within(40), within(40), within(5)] };
  const scan = Array.from({ length: SEARCH_POINTS }, (_, i) => {
    const [range, angle] = [i === 0 ? radiusCells : random.uniform(0, radiusCells), within(Math.PI)];
    // Half lie above the pivot and half below.
    const cells = [range * Math.cos(angle), range * Math.sin(angle), (i % 2 ? -1 : 1) * random.uniform(0, 7)];
    return { point: cells.map((cell) => Math.fround(cell) * CELL_METRES), channel: Number(i % 5 === 0) };
  });
  const surfels = [
    ...scan.filter(() => random.uniform() < 0.9).map(({ point, channel }) => ({ point, plane: PLANES[channel] })),
    ...Array.from({ length: clutter }, (_, i) => ({
      point: [radiusCells, radiusCells, 7].map((cells) => within(cells * CELL_METRES)),
      plane: PLANES[i % 3],
    })),
  ].map(({ point, plane }) => ({ point: transformPoint(planted, point).map(Math.fround), plane }));

  const space = workspaceOn(new Arena());
  const values = Float32Array.from(surfels.flatMap(({ point }) => [...point, 0]));
  surfels.forEach(({ plane }, i) => (new Int32Array(values.buffer)[4 * i + 3] = plane.bits));
  const chosen = {
    tier: buildTier(space, { values }, CELL_METRES, Infinity),
    levelFromBase: [0, 0, 0, 1],
    pivot: [0, 0, 0],
    points: Float32Array.from(scan.flatMap(({ point, channel }) => [...point.map((v) => v / CELL_METRES), channel])),
    radiusCells,
  };
  const [job, pool] = [new SearchJob(space), new PatchPool(space)];
  const search = (window, missLimit) => {
    job.aim(chosen, window);
    const { patches, yawMasks } = job.screen(missLimit);
    job.missLimit = missLimit;
    const { leaves } = pool.run({ job, patches, yawMasks });
    return Array.from({ length: leaves.length / 2 }, (_, i) => ({
      misses: missesOf(leaves[2 * i + 1]),
      pose: job.poseOf(patches.subarray(3 * leaves[2 * i]), leaves[2 * i + 1]),
    }));
  };
  return { random, planted, space, chosen, job, pool, search, ...plainScoring(scan, surfels) };
}

/** The score's definition, in plain loops. */
function plainScoring(scan, surfels) {
  const keyOf = (x, y, z, channel) => 2 * (x + 1024 * (y + 1024 * z)) + channel;
  const cellOf = (point) => point.map((metres) => Math.floor(metres / CELL_METRES));
  const [occupied, pooled] = [new Set(), new Set()];
  for (const { point, plane } of surfels) {
    const [x, y, z] = cellOf(point);
    for (const channel of plane.channels) {
      occupied.add(keyOf(x, y, z, channel));
      for (let i = 0; i < 8; i++) pooled.add(keyOf(x - (i & 1), y - ((i >> 1) & 1), z - (i >> 2), channel));
    }
  }
  return {
    cellOf,
    exactMisses: (pose) =>
      scan.filter(({ point, channel }) => !occupied.has(keyOf(...cellOf(transformPoint(pose, point)), channel))).length,
    leafMissesAt(orientation) {
      const keys = scan.map(({ point, channel }) => keyOf(...cellOf(rotate(orientation, point)), channel));
      return (x, y, z) => keys.reduce((misses, key) => misses + Number(!pooled.has(key + keyOf(x, y, z, 0))), 0);
    },
  };
}
