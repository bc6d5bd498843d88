// Generated buildings for the trust benchmark. Most are { fixed, furniture }: lists of bodies.
import { fromRollPitchYaw } from '../../dist/geometry/pose.js';
import { boxMesh, cylinderMesh, planeMesh } from '../../dist/sim/shapes.js';

const WALL_METRES = 0.15;
export const TWIN_X_METRES = 4;
export const GATE_X_METRES = 18;

export const placed = (x, y, z, yaw = 0) => ({ position: [x, y, z], orientation: fromRollPitchYaw(0, 0, yaw) });

/** `outline` is the length that a level laser can see of it, in metres. */
const body = (name, mesh, worldFromBody, outline) => ({ name, mesh, worldFromBody, retro: 0, outline });
const box = (name, x, y, size, yaw) =>
  body(name, boxMesh(size), placed(x, y, size[2] / 2, yaw), 2 * (size[0] + size[1]));
const post = (x, y, radius, height) =>
  body('post', cylinderMesh(radius, height, 12), placed(x, y, height / 2), 2 * Math.PI * radius);
const level = (length, width, z, x = 0) => body('level', planeMesh(length, width), placed(x, 0, z), 0);

function wall(x0, y0, x1, y1, height, name = 'wall') {
  const length = Math.hypot(x1 - x0, y1 - y0);
  const size = [length + WALL_METRES, WALL_METRES, height];
  return box(name, (x0 + x1) / 2, (y0 + y1) / 2, size, Math.atan2(y1 - y0, x1 - x0));
}

/** Outer walls through the corners in turn, of which only the inside is seen. */
const outerWalls = (corners, height) =>
  corners
    .map((corner, i) => wall(...corner, ...corners[(i + 1) % corners.length], height))
    .map((side) => ({ ...side, outline: side.outline / 2 }));

function hall(length, width, height) {
  const [x, y] = [length / 2, width / 2];
  // prettier-ignore
  const walls = outerWalls([[-x, -y], [x, -y], [x, y], [-x, y]], height);
  return [...walls, level(length, width, 0), level(length, width, height)];
}

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i)).flat();

/** Crates and drums, anywhere within the half sizes. */
const clutter = (random, count, x, y) =>
  times(count, () => {
    const place = [random.uniform(-x, x), random.uniform(-y, y)];
    if (random.uniform() < 0.2) return post(...place, 0.3, 0.9);
    const size = [random.uniform(0.8, 2.4), random.uniform(0.8, 1.2), random.uniform(0.6, 2)];
    return box('crate', ...place, size, random.uniform() < 0.6 ? 0 : random.uniform(0, Math.PI));
  });

/** A 36 x 24 m hall with a regular grid of columns, two partitions, a row of cabinets and loose goods. */
export function depot(random) {
  return {
    fixed: [
      ...hall(36, 24, 5),
      ...times(8, (i) => box('column', 7.2 * (i % 4) - 10.8, i < 4 ? -4 : 4, [0.4, 0.4, 5])),
      wall(-18, 7, -12, 7, 3),
      wall(9, -12, 9, -7, 3),
    ],
    furniture: [...times(8, (i) => box('cabinet', 2.2 * i - 4, 11.4, [1.8, 0.8, 2])), ...clutter(random, 36, 16.5, 9)],
  };
}

/** Ten aisles, alike to the millimetre, in a hall that is the same when turned round but for one corner. */
export function aisles() {
  const rack = (y) => [
    box('rack', 0, y, [32.4, 0.8, 4]),
    ...times(13, (bay) => box('upright', 2.7 * bay - 16.2, y, [0.1, 1.1, 4])),
  ];
  return {
    fixed: [...hall(42, 38.5, 5), ...times(9, (i) => rack(3.85 * (i - 4))), box('office', 19.5, 16.5, [3, 5.5, 3])],
    furniture: [],
  };
}

/** Two unlike rooms, joined by 60 m of corridor with nothing in it. */
export function corridor() {
  // prettier-ignore
  const corners = [
    [-30, -1.2], [30, -1.2], [30, -5], [39, -5], [39, 3], [30, 3],
    [30, 1.2], [-30, 1.2], [-30, 4], [-37, 4], [-37, -2.5], [-30, -2.5],
  ];
  return {
    fixed: [...outerWalls(corners, 3), level(76, 10, 0, 1), level(76, 10, 3, 1)],
    furniture: [box('desk', -35, 3, [1.6, 0.8, 0.8]), box('cabinet', 36, -4, [1, 1.5, 2]), post(32, 2, 0.3, 1)],
  };
}

/** 80 x 60 m of open ground with no fence: a shed, a few containers of one size, and lamp posts. */
export function yard(random) {
  const anywhere = () => [random.uniform(-36, 36), random.uniform(-26, 26)];
  return {
    fixed: [
      level(200, 200, 0),
      box('shed', -30, 25, [20, 10, 6]),
      ...times(9, (i) => post(40 * (i % 3) - 40, 30 * Math.floor(i / 3) - 30, 0.12, 7)),
    ],
    furniture: times(8, () => box('container', ...anywhere(), [6.06, 2.44, 2.6], random.uniform(0, Math.PI))),
  };
}

/** Offices of like size on both sides of a 48 m corridor along x. The walls on the corridor are named `front`. */
export function offices(random) {
  const [fixed, furniture] = [hall(48, 12.4, 3), []];
  for (const side of [-1, 1]) {
    for (let left = -24; left < 24;) {
      const right = left > 16 ? 24 : left + random.uniform(3.6, 4.8);
      const door = left + random.uniform(0.4, 0.8);
      const y = 1.2 * side;
      fixed.push(wall(left, y, door, y, 3, 'front'), wall(door + 1.15, y, right, y, 3, 'front'));
      if (right < 24) fixed.push(wall(right, y, right, 6.2 * side, 3));
      furniture.push(
        box('desk', random.uniform(left + 1, right - 1), random.uniform(4.4, 5.6) * side, [1.6, 0.8, 0.9]),
        box('cabinet', right - 0.35, random.uniform(2, 3.5) * side, [0.5, 1, 1.9]),
      );
      left = right;
    }
  }
  return { fixed, furniture };
}

/**
 * A 32 x 22 m hall with four rows of racks that differ in length, bay and spacing. `stock` fills it with pallets,
 * which are other ones at each call.
 */
export function warehouse(random) {
  const rows = [-7.5, -2.5, 2.5, 7.5].map((y) => {
    const [left, bayMetres] = [random.uniform(-13, -10), random.uniform(2.6, 3.2)];
    return { y: y + random.uniform(-0.6, 0.6), left, bayMetres, bays: Math.floor(random.uniform(5, 8)) };
  });
  const rack = ({ y, left, bayMetres, bays }) => [
    ...times(bays + 1, (i) => [-1, 0, 1].map((side) => box('upright', left + i * bayMetres, y + side, [0.1, 0.1, 4]))),
    body('shelf', boxMesh([bays * bayMetres, 2.1, 0.12]), placed(left + (bays * bayMetres) / 2, y, 2), 0),
  ];
  const pallet = (x, y) => {
    if (random.uniform() < 0.35) return [];
    const size = [random.uniform(0.8, 1.1), random.uniform(0.8, 1), random.uniform(0.6, 1.8)];
    return [
      box('pallet', x + random.uniform(-0.15, 0.15), y + random.uniform(-0.15, 0.15), size, random.gaussian(0.06)),
    ];
  };
  const racked = ({ y, left, bayMetres, bays }) =>
    times(2 * bays, (slot) => [-0.6, 0.6].flatMap((side) => pallet(left + ((slot + 0.5) * bayMetres) / 2, y + side)));
  return {
    fixed: [
      ...hall(32, 22, 5),
      box('office', 14, 8.5, [4, 5, 3]),
      wall(11, -11, 11, -8, 3),
      ...times(3, (i) => post(12.5, 4 * i - 5, 0.2, 5)),
      ...rows.flatMap(rack),
    ],
    stock: () => [...rows.flatMap(racked), ...times(10, () => pallet(random.uniform(11, 15), random.uniform(-10, 5)))],
  };
}

/** Two identical rooms, `TWIN_X_METRES` each side of the middle of a corridor whose ends differ. Each has a `spare` box. */
export function twinRooms(random) {
  const [spareX, deskX] = [random.uniform(-2, 2), random.uniform(-0.5, 1.5)];
  const room = (x) => [
    box('desk', x + deskX, 6.6, [1.6, 0.8, 0.9]),
    box('cabinet', x + 2.6, 2.5, [0.6, 1.2, 1.9]),
    box('spare', x + spareX, 5.3, [0.9, 0.7, 1.2]),
  ];
  // prettier-ignore
  const roomCorners = (x) => [
    [x - 1.2, 1.2], [x - 1.2, 1.4], [x + 3, 1.4], [x + 3, 7.2], [x - 3, 7.2], [x - 3, 1.4], [x - 2.4, 1.4], [x - 2.4, 1.2],
  ];
  // prettier-ignore
  const corners = [
    [-12, -1.2], [9, -1.2], [9, -4], [13, -4], [13, 1.2],
    ...roomCorners(TWIN_X_METRES), ...roomCorners(-TWIN_X_METRES), [-12, 1.2],
  ];
  return {
    fixed: [...outerWalls(corners, 3), level(26, 15, 0), level(26, 15, 3), post(-11, 0.7, 0.25, 3)],
    furniture: [...room(-TWIN_X_METRES), ...room(TWIN_X_METRES)],
  };
}

/** The depot with a gate in its east wall, and past it a gallery of crooked walls. The x axis is kept clear. */
export function depotWithGallery(random, galleryMetres) {
  const { fixed, furniture } = depot(random);
  const bends = Math.ceil(galleryMetres / 4);
  const xAt = (bend) => GATE_X_METRES + (bend * galleryMetres) / bends;
  const side = (sign) => times(bends, (i) => [[xAt(i + 1), sign * random.uniform(2.5, 6)]]);
  const corners = [[GATE_X_METRES, -1.5], ...side(-1), ...side(1).reverse(), [GATE_X_METRES, 1.5]];
  const gallery = [
    ...[-1, 1].map((sign) => wall(GATE_X_METRES, 1.5 * sign, GATE_X_METRES, 12 * sign, 5)),
    ...corners.slice(1).map((corner, i) => wall(...corners[i], ...corner, 3)),
    ...times(bends, (i) => post(xAt(i + random.uniform()), (-1) ** i * random.uniform(1.6, 2.2), 0.25, 3)),
    ...[0, 3].map((z) => level(galleryMetres, 12, z, xAt(bends / 2))),
  ];
  return {
    fixed: [...fixed.filter(({ worldFromBody }) => worldFromBody.position[0] !== GATE_X_METRES), ...gallery],
    furniture: furniture.filter(({ worldFromBody }) => Math.abs(worldFromBody.position[1]) > 2.4),
  };
}
