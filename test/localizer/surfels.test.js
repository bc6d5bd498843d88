// The kernels of the robot's own motion, against closed forms and brute force.
import assert from 'node:assert/strict';
import { transformPoints } from '../../dist/geometry/cloud.js';
import {
  compose,
  dot,
  IDENTITY,
  invert,
  norm,
  rotate,
  subtract,
  transformPoint,
  unit,
} from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { toScan } from '../../dist/localizer/deskew.js';
import { DEFAULT_SETTINGS } from '../../dist/localizer/localizer.js';
import { ignoreEscorts } from '../../dist/localizer/motion/escorts.js';
import { LocalMap, SCALES } from '../../dist/localizer/motion/local-map.js';
import { RangeImage } from '../../dist/localizer/motion/range-image.js';
import { Registration } from '../../dist/localizer/motion/registration.js';
import { Kind, SURFEL_SIZE, Surfels } from '../../dist/localizer/motion/surfels.js';
import { assertClose, assertPoseClose, isOneLine } from '../support/assertions.js';
import { poseAt } from '../support/point-scenes.js';

const ROOM = [4, 3, 1.5];
const KINDS = Object.entries(SCALES);

/** From inside a box about the origin, whose half sizes are given. */
function scanOf(roomFromBase, planar, halves = ROOM) {
  const points = [];
  for (let ring = planar ? 0 : -24; ring <= (planar ? 0 : 24); ring++) {
    for (let step = 0; step < 400; step++) {
      const [bearing, rise] = [(2 * Math.PI * (step + 0.5)) / 400, ring / 40];
      const beam = unit([Math.cos(bearing), Math.sin(bearing), rise]);
      const inRoom = rotate(roomFromBase.orientation, beam);
      const ranges = inRoom.map((part, k) => Math.abs((Math.sign(part) * halves[k] - roomFromBase.position[k]) / part));
      points.push(...beam.map((part) => part * Math.min(...ranges.filter(Number.isFinite))));
    }
  }
  return { points: Float32Array.from(points), sensorPosition: [0, 0, 0] };
}

function listOf({ values, count }) {
  return Array.from({ length: count }, (_, i) => {
    const [x, y, z, nx, ny, nz, weight, kind] = values.subarray(SURFEL_SIZE * i);
    return { position: [x, y, z], normal: [nx, ny, nz], weight, kind };
  });
}

function surfelsOf(list) {
  const surfels = new Surfels();
  surfels.copy(Float32Array.from(list.flatMap(({ position, normal }) => [...position, ...normal, 1, Kind.Fixed])));
  return surfels;
}

function scatter(random, count, metres, planar) {
  const vector = (size) => [0, 1, 2].map((axis) => (planar && axis === 2 ? 0 : random.uniform(-size, size)));
  return surfelsOf(Array.from({ length: count }, () => ({ position: vector(metres), normal: unit(vector(1)) })));
}

describe('deskewing', () => {
  it('moves each point by the pose at its time, and drops those out of range or of no numbers', () => {
    const random = new Random(1);
    const points = Float32Array.from({ length: 300 }, () => random.uniform(-9, 9));
    points[30] = NaN;
    const offsetSeconds = Float32Array.from({ length: 100 }, (_, i) => (i >> 1) / 500);
    const baseFromSensor = poseAt(0.2, -0.1, 0.5, 1, 0.1, -0.2);
    const scanFromBaseAt = (seconds) => poseAt(2 * seconds, 0, 0, 0.3 * seconds);
    const settings = { ...DEFAULT_SETTINGS, minRangeMetres: 5, maxRangeMetres: 11 };
    const expected = [...offsetSeconds].flatMap((seconds, i) => {
      const point = [...points.subarray(3 * i, 3 * i + 3)];
      const isKept = norm(point) >= 5 && norm(point) <= 11;
      return isKept ? transformPoint(compose(scanFromBaseAt(seconds), baseFromSensor), point) : [];
    });
    const sweep = { stamp: 0, points, offsetSeconds, baseFromSensor, planar: false };
    assertClose(toScan(sweep, { planarMap: false, settings, scanFromBaseAt }).points, expected, 2e-4);
  });

  it('drops a point whose time is no number, and refuses times that are not one a point', () => {
    const options = { planarMap: true, settings: DEFAULT_SETTINGS, scanFromBaseAt: (seconds) => poseAt(seconds, 0, 0) };
    const sweep = {
      stamp: 0,
      points: Float32Array.of(1, 0, 0, 2, 0, 0, 3, 0, 0),
      baseFromSensor: IDENTITY,
      planar: true,
    };
    const { points } = toScan({ ...sweep, offsetSeconds: Float32Array.of(0, NaN, 0.5) }, options);
    assertClose(points, [1, 0, 0, 3.5, 0, 0], 1e-6);
    const short = { ...sweep, offsetSeconds: Float32Array.of(0, 0.5) };
    assert.throws(
      () => toScan(short, options),
      (error) => isOneLine(error, /3 points but 2 offsets/),
    );
  });
});

describe('surfels', () => {
  for (const [name, { planar }] of KINDS) {
    it(`of a ${name} scan lie on the walls and face the sensor, wherever that is on the base`, () => {
      const roomFromSensor = poseAt(1, -0.5, 0, 0.4);
      const { points } = scanOf(roomFromSensor, planar);
      const scan = { points: transformPoints(roomFromSensor, points), sensorPosition: roomFromSensor.position };
      const sharp = listOf(new Surfels().find(scan, planar)).filter(({ weight }) => weight === 1);
      const isOnWall = ({ position, normal }) =>
        ROOM.some(
          (half, k) => Math.abs(Math.abs(position[k]) - half) < 1e-3 && normal[k] * position[k] < -0.999 * half,
        );
      assert.ok(sharp.length > 100 && sharp.filter(isOnWall).length > 0.85 * sharp.length);
      assert.ok(sharp.every(({ position, normal }) => dot(normal, subtract(scan.sensorPosition, position)) > 0));
    });

    it(`of a ${name} scan of up to 5 scattered returns are none, whatever came before`, () => {
      const surfels = new Surfels();
      for (let count = 0; count <= 5; count++) {
        surfels.find(scanOf(IDENTITY, planar), planar);
        const points = Float32Array.from({ length: 3 * count }, (_, i) => 9 * Math.sin(i * i));
        assert.equal(surfels.find({ points, sensorPosition: [0, 0, 0] }, planar).count, 0);
      }
    });
  }

  it('follow a wall past two droplets of fog, but not past three', () => {
    const meanYPast = (droplets) => {
      const beams = Array.from({ length: 12 }, (_, i) =>
        i >= 3 && i < 3 + droplets ? [0.1 * i, 9, 0] : [2, 0.01 * i, 0],
      );
      const scan = { points: Float32Array.from(beams.flat()), sensorPosition: [0, 0, 0] };
      return listOf(new Surfels().find(scan, true))[0].position[1];
    };
    assertClose(meanYPast(2), (0.01 * (66 - 3 - 4)) / 10, 1e-6);
    assertClose(meanYPast(3), 0.01, 1e-6);
  });

  it('lose their weight if they are near and lie as an earlier one does', () => {
    const random = new Random(2);
    for (let count = 200; count < 208; count++) {
      const [surfels, earlier] = [scatter(random, 300, 2, true), scatter(random, count, 2, true)];
      const isNear = ({ position }) => norm(position) < 1.6;
      const others = listOf(earlier).filter(isNear);
      const isEscort = (own) =>
        isNear(own) &&
        others
          .map(({ position }) => subtract(position, own.position))
          .some((offset) => norm(offset) <= 0.2 && Math.abs(dot(offset, own.normal)) <= 0.02);
      const expected = listOf(surfels).map((own) => Number(!isEscort(own)));
      ignoreEscorts(surfels, earlier);
      assert.ok(expected.includes(0));
      assert.deepEqual(
        listOf(surfels).map(({ weight }) => weight),
        expected,
      );
    }
  });
});

for (const [name, scale] of KINDS) {
  const { planar, spacingMetres } = scale;

  describe(`a ${name} local map`, () => {
    it('takes just the surfels that brute force finds new, 50 km from the origin too', () => {
      const [random, map, known] = [new Random(3), new LocalMap(scale), []];
      for (let scan = 0; scan < 8; scan++) {
        const surfels = scatter(random, 50 * scan, 20 * spacingMetres * (planar ? 1 : 0.5), planar);
        const localFromBase = poseAt(5e4 + 0.3 * scan, -2e4, 0, scan);
        map.add(surfels, localFromBase, 0.9 * scan);
        for (const surfel of listOf(surfels)) {
          const position = transformPoint(localFromBase, surfel.position);
          const normal = rotate(localFromBase.orientation, surfel.normal);
          const isSame = (other) =>
            norm(subtract(other.position, position)) < spacingMetres && dot(other.normal, normal) >= 0.8;
          if (!known.some(isSame)) known.push({ position, normal });
        }
        assert.equal(map.size, known.length);
      }
      assert.ok(known.length < 1400);
    });

    it('forgets what it has not seen for 8 m, and bounds what comes and goes in one place', () => {
      const [random, map] = [new Random(4), new LocalMap(scale)];
      const [left, seen] = [0, 1].map((y) => ({ position: [1, y, 0], normal: [1, 0, 0] }));
      map.add(surfelsOf([left, seen]), IDENTITY, 0);
      const sizes = [3, 6, 9].map((travel) => (map.add(surfelsOf([seen]), IDENTITY, travel), map.size));
      assert.deepEqual(sizes, [2, 2, 1]);
      map.clear();
      const middle = planar ? poseAt(0.2, 0.2, 0) : poseAt(0.45, 0.45, 0.45);
      for (let scan = 0; scan < 20; scan++) map.add(scatter(random, 50, 0.98 * middle.position[0], planar), middle, 9);
      assert.equal(map.size, 32);
    });

    it('gives a scan its pose back from 10 cm and 2 degrees off, 50 km from the origin', () => {
      const [map, surfels] = [new LocalMap(scale), new Surfels()];
      const localFromRoom = poseAt(-5e4, 3e4, planar ? 0 : 700, 2);
      map.add(surfels.find(scanOf(IDENTITY, planar), planar), localFromRoom, 0);
      const roomFromBase = planar ? poseAt(0.3, 0.2, 0, 0.1) : poseAt(0.3, 0.2, -0.1, 0.1, 0.02, -0.03);
      const registration = new Registration(map, surfels.find(scanOf(roomFromBase, planar), planar));
      registration.prepare();
      const truth = compose(localFromRoom, roomFromBase);
      const { localFromBase, inlierShare } = registration.align(compose(truth, poseAt(0.08, -0.06, 0, 0.035)), 10);
      assertPoseClose(localFromBase, truth, planar ? 0.002 : 0.01, 0.003);
      assert.ok(inlierShare > 0.85);
      assert.ok(registration.constraints().every(({ support }) => support > 4));
    });
  });

  describe(`a ${name} range image`, () => {
    const roomFromBase = poseAt(0.3, -0.2, 0, 1);
    const earlier = new Surfels().find(scanOf(IDENTITY, planar), planar);
    const compare = (halves) =>
      new RangeImage(planar).compare(scanOf(roomFromBase, planar, halves), earlier, invert(roomFromBase));

    it('finds again what is still there', () => {
      const { confirmed, vanished } = compare(ROOM);
      assert.ok(
        confirmed > 0.9 * earlier.count && vanished === 0,
        `${confirmed} of ${earlier.count}, ${vanished} gone`,
      );
    });

    it('takes what it sees through as vanished, and what is hidden as neither', () => {
      const [wider, narrower] = [3, 0.4].map((factor) => compare(ROOM.map((half) => factor * half)));
      assert.ok(wider.confirmed === 0 && wider.vanished > 0.9 * earlier.count);
      assert.deepEqual([narrower.confirmed, narrower.vanished], [0, 0]);
    });
  });
}

describe('a direction that rests on one far plane', () => {
  it('is measured no better than such a plane may be off, however well the ground fits', () => {
    const ground = Array.from({ length: 20 }, (_, i) => ({
      position: [3 * Math.cos(i), 3 * Math.sin(i), 0],
      normal: [0, 0, 1],
    }));
    const surfels = surfelsOf([...ground, { position: [45, 0, 0], normal: [-1, 0, 0] }]);
    const map = new LocalMap(SCALES.spatial);
    map.add(surfels, IDENTITY, 0);
    const registration = new Registration(map, surfels);
    registration.prepare();
    registration.align(IDENTITY, 10);
    const perMetre = Math.hypot(...registration.constraints().map(({ row }) => row[0]));
    assert.ok(perMetre > 5 && perMetre < 20, `to ${1 / perMetre} m`);
  });
});
