// A seeded town on a grid of streets, for measuring search at scale. A tenth of its blocks are copies of others.
import { add, compose, fromPlanar } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { pointMapOfWorld } from '../../dist/sim/mapping.js';
import { boxMesh, coneMesh, cylinderMesh, ellipsoidMesh, planeMesh } from '../../dist/sim/shapes.js';

const BLOCK_PITCH_METRES = 100;
const HALF_ROAD_METRES = 5.5;
/** From the centre line, clear of the parked cars. */
const LANE_METRES = 2.5;
const PAVEMENT_METRES = 3;
const KERB_METRES = 0.15;
const SENSOR_HEIGHT_METRES = 1.8;
/** Divides a metre, so that copied blocks have the same points. */
const POINT_SPACING_METRES = 1 / 3;
const COPIED_SHARE = 0.1;

const below = (random, count) => Math.floor(random.uniform(0, count));
const chance = (random, share) => random.uniform() < share;

function part(name, mesh, [x, y, z], yaw = 0) {
  return { name, mesh, worldFromBody: { ...fromPlanar({ x, y, yaw }), position: [x, y, z] }, retro: 50 };
}

const box = (name, size, x, y, bottom, yaw) => part(name, boxMesh(size), [x, y, bottom + size[2] / 2], yaw);
const post = (name, radius, height, x, y) => part(name, cylinderMesh(radius, height, 8), [x, y, height / 2]);
const moved = (pose, bodies) => bodies.map((body) => ({ ...body, worldFromBody: compose(pose, body.worldFromBody) }));

function tree(random, x, y) {
  const [trunk, radius, half] = [random.uniform(2.4, 3.6), random.uniform(1.2, 2.8), random.uniform(1.4, 3)];
  const crown = chance(random, 0.2) ? coneMesh(radius, 2 * half, 10) : ellipsoidMesh([radius, radius, half], 8);
  return [post('trunk', random.uniform(0.12, 0.3), trunk + 0.5, x, y), part('crown', crown, [x, y, trunk + half])];
}

function car(random, x, y) {
  const isVan = chance(random, 0.15);
  const length = isVan ? random.uniform(5, 6) : random.uniform(3.8, 4.8);
  const upper = isVan ? [length - 1.2, 1.7, random.uniform(1, 1.6)] : [0.55 * length, 1.6, random.uniform(0.45, 0.7)];
  return moved(fromPlanar({ x, y, yaw: random.gaussian(0.02) }), [
    box('car', [length, 1.8, 0.7], 0, 0, 0.2),
    box('cabin', upper, -0.4, 0, 0.9),
  ]);
}

/** Along x from 0 to `length`, with the kerb at y = 0 and the road at negative y. */
function streetSide(random, length) {
  const bodies = [];
  for (let x = random.uniform(2, 15); x < length - 2; x += random.uniform(22, 34)) {
    bodies.push(post('pole', 0.09, 8, x, 0.4), box('lamp', [0.25, 1.6, 0.15], x, -0.3, 8));
  }
  const [treeShare, carShare] = [random.uniform(0, 0.9), random.uniform(0.1, 0.8)];
  for (let x = random.uniform(4, 10); x < length - 4; x += random.uniform(7, 13)) {
    if (chance(random, treeShare)) bodies.push(...tree(random, x, 1.2));
    else if (chance(random, 0.2))
      bodies.push(box('cabinet', [random.uniform(0.5, 1.8), 0.6, 1.2], x, 1.2, KERB_METRES));
  }
  for (let x = random.uniform(8, 12); x < length - 8; x += random.uniform(6.2, 7.2)) {
    if (chance(random, carShare)) bodies.push(...car(random, x, -random.uniform(1.1, 1.3)));
  }
  return bodies;
}

/** A row of buildings behind a street side. It stops short of the corner, which the next row takes. */
function frontage(random, length, storeys) {
  const bodies = [];
  const end = length - PAVEMENT_METRES - 16;
  for (let x = PAVEMENT_METRES + random.uniform(0, 2); x < end - 6;) {
    const width = Math.min(end - x, random.uniform(9, 28));
    const [depth, height] = [
      random.uniform(9, 16),
      3.2 * Math.ceil(storeys * random.uniform(0.4, 1.4)) + random.uniform(),
    ];
    const front = PAVEMENT_METRES + (chance(random, 0.4) ? random.uniform(0, 0.5) : random.uniform(2, 7));
    const middle = x + width / 2;
    if (chance(random, 0.88)) {
      const yaw = front > 5 && chance(random, 0.3) ? random.uniform(-0.15, 0.15) : 0;
      bodies.push(box('building', [width, depth, height], middle, front + depth / 2, KERB_METRES, yaw));
      if (front > 5 && chance(random, 0.6)) {
        const porch = [random.uniform(2, width / 2), random.uniform(2, 4), random.uniform(2.8, height)];
        bodies.push(box('porch', porch, middle + random.uniform(-width, width) / 4, front, KERB_METRES, yaw));
      }
    }
    if (front > 5 && chance(random, 0.35)) {
      const fence = [width * random.uniform(0.5, 0.9), 0.3, random.uniform(0.8, 1.8)];
      bodies.push(box('fence', fence, middle, PAVEMENT_METRES + 0.2, KERB_METRES));
    }
    x += width + (chance(random, 0.5) ? 0 : random.uniform(2, 7));
  }
  return bodies;
}

/** About the origin, `size` from kerb to kerb. */
function block(random, size) {
  const bodies = [box('pavement', [size, size, KERB_METRES], 0, 0, 0)];
  const isPark = chance(random, 0.08);
  const storeys = random.uniform(1.5, 7);
  for (let side = 0; side < 4; side++) {
    const turn = fromPlanar({ x: 0, y: 0, yaw: (side * Math.PI) / 2 });
    const blockFromSide = compose(turn, fromPlanar({ x: -size / 2, y: -size / 2, yaw: 0 }));
    bodies.push(
      ...moved(blockFromSide, [...streetSide(random, size), ...(isPark ? [] : frontage(random, size, storeys))]),
    );
  }
  const reach = size * (isPark ? 0.43 : 0.18);
  for (let count = isPark ? 45 : below(random, 6); count > 0; count--) {
    bodies.push(...tree(random, random.uniform(-reach, reach), random.uniform(-reach, reach)));
  }
  return bodies;
}

/** For each block, the block whose design it has: itself, unless it is a copy. */
function chooseDesigns(random, count) {
  const designs = Array.from({ length: count }, (_, i) => i);
  const unpaired = [...designs];
  const take = () => unpaired.splice(below(random, unpaired.length), 1)[0];
  for (let copies = Math.round(COPIED_SHARE * count); copies > 0; copies--) designs[take()] = take();
  return designs;
}

/**
 * The town is centred on the origin. Each of `blocks` has its centre and, if it is a copy, the index of its original.
 * `pointMap()` is what a street-level survey would hold, so it has no roofs. `sensorPoses(count)` are level and on a
 * car's roof, with every metre of street as likely as any other.
 */
export function buildTown({ seed = 1, sideMetres = 1000 } = {}) {
  const random = new Random(seed);
  const perSide = Math.max(1, Math.round(sideMetres / BLOCK_PITCH_METRES));
  const pitch = 2 * Math.round(sideMetres / perSide / 2);
  const side = perSide * pitch;
  const designs = chooseDesigns(random, perSide ** 2);
  const drawn = designs.map(() => block(random.fork(), pitch - 2 * HALF_ROAD_METRES));
  const blocks = designs.map((design, i) => ({
    x: ((i % perSide) + 0.5) * pitch - side / 2,
    y: (Math.floor(i / perSide) + 0.5) * pitch - side / 2,
    copyOf: design === i ? undefined : design,
  }));
  const ground = part('ground', planeMesh(side + 2 * HALF_ROAD_METRES, side + 2 * HALF_ROAD_METRES), [0, 0, 0]);
  const world = {
    bodies: [ground, ...blocks.flatMap(({ x, y }, i) => moved(fromPlanar({ x, y, yaw: 0 }), drawn[designs[i]]))],
  };

  const pointMap = (spacingMetres = POINT_SPACING_METRES) =>
    pointMapOfWorld(world, {
      spacingMetres,
      keepFace: ([, , up], lowestZ) => up < 0.9 || lowestZ < SENSOR_HEIGHT_METRES,
    });

  function sensorPoses(count, poseSeed = seed) {
    const draws = new Random(poseSeed).fork();
    return Array.from({ length: count }, (_, i) => {
      // One pose in each equal stretch of all the streets laid end to end.
      const place = ((i + draws.uniform()) / count) * 2 * (perSide + 1);
      const along = ((place % 1) - 0.5) * side;
      const across = Math.floor(place / 2) * pitch - side / 2 + draws.uniform(-LANE_METRES, LANE_METRES);
      const [x, y] = Math.floor(place) % 2 === 0 ? [along, across] : [across, along];
      const { position, orientation } = fromPlanar({ x, y, yaw: draws.uniform(-Math.PI, Math.PI) });
      return { position: add(position, [0, 0, SENSOR_HEIGHT_METRES]), orientation };
    });
  }

  return { world, blocks, pointMap, sensorPoses };
}
