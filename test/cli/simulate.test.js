import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openBag } from '../../dist/formats/bag/bag.js';
import { fromPoseMessage } from '../../dist/formats/conversions.js';
import { toSeconds } from '../../dist/formats/messages.js';
import { decodePointCloud2 } from '../../dist/formats/point-cloud2.js';
import { readTum } from '../../dist/formats/tum.js';
import { compose, fromRollPitchYaw, interpolate, transformPoint } from '../../dist/geometry/pose.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { judgeRun } from '../support/commands.js';
import { dataPath, describeWithData, scanlock, scratchFolder } from '../support/environment.js';
import { fromTransformMessage } from '../support/transforms.js';
import { ROOM_OBJ } from '../support/room.js';

/** A folder with the room and `files`, and a way to simulate there. */
function workplace(files = {}) {
  const cwd = scratchFolder();
  for (const [name, text] of Object.entries({ 'room.obj': ROOM_OBJ, ...files })) writeFileSync(join(cwd, name), text);
  const attempt = (...args) =>
    scanlock(['simulate', '--world', 'room.obj', '--backend', 'raycast', '--out', 'run.mcap', ...args], { cwd });
  const simulate = (...args) => {
    const { status, stdout, stderr } = attempt(...args);
    assert.deepEqual([status, stdout], [0, ''], stderr);
    return stderr;
  };
  return { cwd, attempt, simulate, path: (name) => join(cwd, name) };
}

async function messagesIn(path, topic) {
  const bag = await openBag(path, { log: console });
  const messages = [];
  for await (const { message } of bag.messages([topic])) messages.push(message);
  await bag.close();
  return messages;
}

describe('scanlock simulate', () => {
  it('writes the same bytes for the same seed, and others for another', () => {
    const { simulate, path } = workplace();
    const [first, again, other] = ['7', '7', '8'].map((seed) => {
      simulate('--seed', seed, '--seconds', '1');
      return readFileSync(path('run.mcap'));
    });
    assert.ok(first.equals(again));
    assert.ok(!first.equals(other));
  });

  it("follows a 6-DoF route at its own stamps, so that each point, placed by its time, lies on the room's walls", async () => {
    const route = '1700000000.5 -1 0 1 0 0 0 1\n1700000000.8 -0.4 0.3 1.2 0.1 0.1 0.1 0.98488578\n';
    const { simulate, path } = workplace({ 'route.tum': route });
    simulate('--route', 'route.tum', '--lidar', 'vlp16', '--mount', '-0.1,0,0.2,0,0.3,1', '--no-noise');
    const [from, to] = await readTum(path('route.tum'));
    const worldFromBaseAt = (stamp) => interpolate(from.pose, to.pose, (stamp - from.stamp) / (to.stamp - from.stamp));

    const truths = await readTum(path('run.tum'));
    const inBag = await messagesIn(path('run.mcap'), '/ground_truth');
    assert.deepEqual([truths.length, inBag.length], [16, 16]);
    truths.forEach(({ stamp, pose }, i) => {
      assertPoseClose(pose, worldFromBaseAt(stamp), 1e-5);
      assertPoseClose(fromPoseMessage(inBag[i].pose), pose, 1e-5);
    });

    const [{ transforms }] = await messagesIn(path('run.mcap'), '/tf_static');
    const baseFromSensor = fromTransformMessage(transforms[0].transform);
    assertPoseClose(baseFromSensor, { position: [-0.1, 0, 0.2], orientation: fromRollPitchYaw(0, 0.3, 1) }, 1e-9);
    const clouds = await messagesIn(path('run.mcap'), '/points');
    assert.equal(clouds.length, 3);
    const { points, offsetSeconds } = decodePointCloud2(clouds[1]);
    assert.equal(offsetSeconds.length, 28_800);
    for (let i = 0; i < offsetSeconds.length; i += 37) {
      const worldFromSensor = compose(
        worldFromBaseAt(toSeconds(clouds[1].header.stamp) + offsetSeconds[i]),
        baseFromSensor,
      );
      const [x, y, z] = transformPoint(worldFromSensor, [...points.subarray(3 * i, 3 * i + 3)]);
      assertClose(Math.max(Math.abs(x) - 5, Math.abs(y) - 4, Math.abs(z - 1.5) - 1.5), 0, 0.002);
    }
  });

  it('raises the sensor of a base on the floor, and leaves that of a flying one', () => {
    const { simulate } = workplace({ 'low.tum': '0 0 0 0 0 0 0 1', 'high.tum': '0 0 0 1 0 0 0 1' });
    assert.match(simulate('--route', 'low.tum'), /mounted at \(0, 0, 0\.3\)[^]*Wrote 1 sweep /);
    assert.match(simulate('--route', 'high.tum'), /mounted at \(0, 0, 0\)/);
  });

  it('keeps a route that is named like the bag', async () => {
    const route = '5 0 0 0 0 0 0 1\n6 1 0 0 0 0 0 1\n';
    const { simulate, path } = workplace({ 'run.tum': route });
    assert.match(simulate('--route', './run.tum'), /true poses to run\.truth\.tum/);
    assert.equal(readFileSync(path('run.tum'), 'utf8'), route);
    assert.equal((await readTum(path('run.truth.tum'))).length, 51);
  });

  it('names what is wrong in one line, and leaves an earlier bag as it was', () => {
    const files = {
      'run.mcap': 'earlier',
      'twice.tum': '1 0 0 0 0 0 0 1\n1 2 0 0 0 0 0 1',
      'micros.tum': '0 0 0 0 0 0 0 1\n5000000 2 0 0 0 0 0 1',
      'early.tum': '-1 0 0 0 0 0 0 1',
    };
    const { cwd, attempt, path } = workplace(files);
    for (const [args, message] of [
      [['--world', 'absent.sdf'], /absent\.sdf: no such file/],
      [['--lidar', 'vlp17'], /vlp17.*vlp16/],
      [['--route', 'twice.tum'], /twice\.tum: two different poses have the stamp 1/],
      [['--route', 'micros.tum'], /micros\.tum: lasts 5000000 s, over the limit/],
      [['--route', 'early.tum'], /early\.tum: stamps must be from 0/],
      [['--route', 'early.tum', '--start', '0,0,0'], /early\.tum: a route file has its own start/],
      [['--mount', '0,0,1'], /--mount.*x,y,z,roll,pitch,yaw/],
      [['--out', 'run.bag'], /run\.bag: --out must end in \.mcap/],
      [['--out', 'room.obj/run.mcap'], /run\.mcap: cannot be written/],
    ]) {
      const { status, stderr } = attempt(...args);
      assert.equal(status, 1, stderr);
      assert.match(stderr.trim().split('\n').at(-1), message);
    }
    assert.deepEqual(readdirSync(cwd).sort(), [...Object.keys(files), 'room.obj'].sort());
    assert.equal(readFileSync(path('run.mcap'), 'utf8'), 'earlier');
  });
});

describeWithData("scanlock simulate in Gazebo's worlds", () => {
  it('makes a run in turtlebot3 that localizes on the map that came with it', async () => {
    const { simulate, path } = workplace();
    simulate('--world', dataPath('worlds/turtlebot3/worlds/turtlebot3_world.world'), '--seconds', '30');
    const map = dataPath('worlds/turtlebot3/maps/turtlebot3_world.yaml');
    const { status, stderr } = scanlock(['replay', path('run.mcap'), '--map', map, '--out', path('out')]);
    assert.equal(status, 0, stderr);
    const rows = judgeRun(path('out'), await readTum(path('run.tum')));
    const trusted = rows.filter((row) => row.trusted);
    assert.ok(rows.length === 300 && trusted.length >= 270, `${trusted.length} of ${rows.length} are trusted`);
    // That map was made by SLAM, and lies about a cell beside the world.
    assertClose(Math.max(...trusted.map((row) => row.metresOff)), 0, 0.15);
  });

  it("uses a world's own sensor, where the world has it", async () => {
    const { simulate, path } = workplace();
    simulate('--world', dataPath('worlds/gz-sim/gpu_lidar_sensor.sdf'), '--route', 'none');
    const [{ width, height }] = await messagesIn(path('run.mcap'), '/points');
    assert.deepEqual([width, height], [640, 16]);
    const [{ transforms }] = await messagesIn(path('run.mcap'), '/tf_static');
    const [{ pose }] = await readTum(path('run.tum'));
    const worldFromSensor = compose(pose, fromTransformMessage(transforms[0].transform));
    assertClose(worldFromSensor.position, [3.95, -0.05, 0.55], 1e-3);
  });
});
