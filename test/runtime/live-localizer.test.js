import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeMap } from '../../dist/formats/map-file.js';
import { decodePointCloud2, encodePointCloud2 } from '../../dist/formats/point-cloud2.js';
import { compose, IDENTITY } from '../../dist/geometry/pose.js';
import { DEFAULT_QOS } from '../../dist/nodes/bus.js';
import { createLocalizerNode } from '../../dist/runtime/live-localizer.js';
import { SavedPoseFile, savedPosePath } from '../../dist/runtime/saved-pose.js';
import { extrudeGrid } from '../../dist/sim/extrude.js';
import { Lidar, sweepPoints } from '../../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { pointMapOfWorld } from '../../dist/sim/mapping.js';
import { assertClose, assertPoseClose } from '../support/assertions.js';
import { scratchFolder } from '../support/environment.js';
import {
  flatGrid,
  header,
  mapMessage,
  mount,
  poseMessage,
  scanMessage,
  tfMessage,
  truePose,
} from '../support/flat-robot.js';
import { keptLog, NodeRig } from '../support/node-rig.js';

describe('the live localizer', () => {
  const rosHome = process.env.ROS_HOME;
  let rigs, workers, mapFile;
  const noteWorker = (worker) => workers.push(worker);
  const running = () => workers.filter(({ threadId }) => threadId !== -1);

  before(async () => writeMap((mapFile = join(scratchFolder(), 'my flat.yaml')), flatGrid()));
  beforeEach(() => {
    [rigs, workers] = [[], []];
    process.env.ROS_HOME = scratchFolder();
    process.on('worker', noteWorker);
  });
  afterEach(async () => {
    for (const { node } of rigs) await node.close();
    process.off('worker', noteWorker);
    if (rosHome === undefined) delete process.env.ROS_HOME;
    else process.env.ROS_HOME = rosHome;
    assert.equal(running().length, 0, 'workers left running');
  });

  async function start(parameters, namespace) {
    rigs.push(await NodeRig.start({ parameters, namespace, open: createLocalizerNode }));
    return rigs.at(-1);
  }

  /** Drives on while the workers work. */
  async function driveUntil(rig, isDone, inputs) {
    for (let scans = 0; !isDone(); scans++) {
      assert.ok(scans < 600, `it never happened:\n${rig.log.lines.join('\n')}`);
      rig.drive(0.1, inputs);
      await sleep(30);
    }
  }
  const untilTracking = (rig) => driveUntil(rig, () => rig.state === 'tracking');
  const untilShown = (rig, maps, inputs) => driveUntil(rig, () => rig.heard.mapCloud.length === maps, inputs);

  it('names the lack of a map, a map server that it cannot hear, and a map with no obstacle', async () => {
    const rig = await start();
    const volatile = rig.bus.publisher('map', 'nav_msgs/msg/OccupancyGrid', DEFAULT_QOS);
    rig.drive(1);
    assert.match(rig.diagnosis.message, /^searching: No map yet on map.*Nothing can arrive on map: .*volatile/);
    volatile.close();
    rig.send('map', { ...mapMessage(), data: new Int8Array(3) });
    rig.drive(1);
    assert.match(rig.diagnosis.message, /can't be used: .*holds 3/);
    rig.send('map', { ...mapMessage(), data: flatGrid().cells.fill(0) });
    await driveUntil(rig, () => /can't be used: .*obstacle/.test(rig.diagnosis.message));
    rig.send('map', mapMessage());
    await untilTracking(rig);
    rig.assertTracked();
  });

  it("keeps the initial pose of its parameters when Nav2's commander sends the origin before the map", async () => {
    const pose = { 'initial_pose.x': 5.5, 'initial_pose.y': 3.2, 'initial_pose.yaw': 1.6 };
    const rig = await start({ set_initial_pose: true, ...pose });
    rig.send('initialpose', poseMessage(0, 'map', IDENTITY));
    rig.send('map', mapMessage());
    const parked = { motion: null, scan: (_, stamp) => rig.sendScan(0, stamp) };
    await driveUntil(rig, () => /initial pose/.test(rig.log.lines.join()), parked);
    assert.match(rig.log.lines.join(), /initial pose fits/);
  });

  it('keeps its track through new maps, prepares only the last of a burst, and ignores one sent again', async () => {
    const rig = await start();
    rig.send('map', mapMessage());
    await untilTracking(rig);
    rig.forget();
    for (const cell of [1, 2, 3, 4]) rig.send('map', mapMessage(flatGrid([cell])));
    await driveUntil(rig, () => workers.length === 6 && running().length === 1);
    rig.send('map', mapMessage(flatGrid([4])));
    const until = rig.seconds + 1;
    await driveUntil(rig, () => rig.seconds > until);
    assert.equal(workers.length, 6);
    assert.ok(rig.heard.state.every(({ data }) => data === 'tracking'));
    rig.assertTracked({ atLeast: 10 });
    const { points } = decodePointCloud2(rig.heard.mapCloud.at(-1));
    assertClose(points.subarray(0, 6), [-0.3, -0.5, 0, 0, 0, 0], 1e-5);
  });

  it('takes no second map with first_map_only', async () => {
    const rig = await start({ first_map_only: true });
    for (const cell of [1, 2]) rig.send('map', mapMessage(flatGrid([cell])));
    await untilTracking(rig);
    rig.send('map', mapMessage(flatGrid([3])));
    await sleep(50);
    assert.equal(workers.length, 2);
  });

  it('reads map_file, and refuses one that is missing', async () => {
    const rig = await start({ map_file: mapFile });
    await untilTracking(rig);
    rig.assertTracked();
    await untilShown(rig, 1);
    await assert.rejects(start({ map_file: 'nowhere.yaml' }), {
      name: 'InputError',
      message: /^nowhere.yaml: no such/,
    });
  });

  describe('while it runs', () => {
    const set = (rig, values) => rig.network.setParameters('/localizer', values);

    it('changes its transform without losing a scan, and refuses a bad value', async () => {
      const rig = await start({ map_file: mapFile, tf_broadcast: false });
      await untilTracking(rig);
      await set(rig, { tf_broadcast: true, transform_tolerance: 3 });
      await assert.rejects(set(rig, { transform_tolerance: -1 }), /transform_tolerance must be a number of at least 0/);
      await assert.rejects(set(rig, { laser_min_range: 300 }), /must be below laser_max_range/);
      rig.forget();
      rig.drive(1);
      rig.assertTracked({ atLeast: 10 });
      assertClose(rig.transforms.at(-1).stamp, rig.network.now + 3, 1e-6);
      await set(rig, { laser_max_range: 0.2 });
      rig.drive(1);
      assert.equal(rig.state, 'searching');
    });

    it('changes a topic, and goes on from its pose and not from the initial one', async () => {
      const rig = await start({ map_file: mapFile, initial_pose: [5.5, 3.2, 1.6] });
      await untilTracking(rig);
      rig.drive(4);
      await set(rig, { scan_topic: 'rear_scan' });
      rig.forget();
      const scan = (seconds, stamp) => rig.send('rear_scan', scanMessage(truePose(seconds), stamp));
      await driveUntil(rig, () => rig.state === 'tracking', { scan });
      rig.assertTracked();
      assert.ok(running().includes(workers[1]), 'the search worker is kept');
    });

    it('swaps its map file, and keeps the old one if the new one is bad', async () => {
      const shifted = join(scratchFolder(), 'upstairs.yaml');
      const grid = flatGrid();
      await writeMap(shifted, { ...grid, mapFromGrid: { ...grid.mapFromGrid, x: grid.mapFromGrid.x + 100 } });
      const rig = await start({ map_file: mapFile });
      await untilTracking(rig);
      await assert.rejects(set(rig, { map_file: `${shifted}.absent.yaml` }), /no such file/);
      rig.drive(0.5);
      rig.assertTracked();
      await set(rig, { map_file: shifted });
      await driveUntil(rig, () => rig.state === 'tracking' && rig.heard.poses.at(-1).pose.pose.position.x > 100);
      assertClose(rig.heard.poses.at(-1).pose.pose.position.x, truePose(rig.seconds).position[0] + 100, 0.1);
    });
  });

  it('goes on tracking when its worker is killed, and searches with a new one', async () => {
    const rig = await start({ map_file: mapFile });
    await untilTracking(rig);
    await untilShown(rig, 1);
    rig.forget();
    await Promise.all(running().map((worker) => worker.terminate()));
    rig.drive(1);
    rig.assertTracked({ atLeast: 10 });
    rig.network.call('/reinitialize_global_localization');
    rig.drive(0.2);
    assert.equal(rig.state, 'searching');
    await sleep(1);
    await Promise.all(running().map((worker) => worker.terminate()));
    await untilTracking(rig);
    rig.assertTracked();
    assert.match(rig.log.lines.join('\n'), /worker was lost, and is being replaced/);
  });

  describe('with a 3D LiDAR', () => {
    const world = extrudeGrid(flatGrid());
    const baseFromSensor = mount(0.1, 0, 0.5, 0, 1);

    async function follow(map_file, topics) {
      const lidar = new Lidar({ world, spec: LIDAR_PRESETS.vlp16 });
      const rig = await start({ map_file, search_threads: 2 });
      rig.send('tf_static', tfMessage(0, 'base_link', 'laser', baseFromSensor));
      const scan = (t, stamp) => {
        const { points } = sweepPoints(lidar.sweep(() => compose(truePose(t), baseFromSensor), t));
        // The scan is of another moment, so using it would show.
        if (topics.includes('scan')) rig.sendScan(t + 3, stamp, { baseFromSensor });
        rig.send('points', encodePointCloud2(header(stamp, 'laser'), points));
      };
      await driveUntil(rig, () => rig.heard.poses.length >= 5 && rig.heard.mapCloud.length > 0, { scan });
      rig.assertTracked({ metres: 0.06 });
    }

    it('follows its cloud on a point map, and leaves the ring that comes with it', async () => {
      const path = join(scratchFolder(), 'flat.pcd');
      await writeMap(path, pointMapOfWorld(world, {}));
      await follow(path, ['scan', 'points']);
    });

    it('follows a band of its cloud on a 2D map', () => follow(mapFile, ['points']));
  });

  describe('saves its last trusted pose', () => {
    it('by map and namespace, and looks there first after a restart without trusting it', async () => {
      const rig = await start({ map_file: mapFile }, 'r1');
      await untilTracking(rig);
      rig.drive(0.5);
      await rig.node.close();
      const path = savedPosePath('/r1/localizer');
      const { version, poses } = JSON.parse(readFileSync(path, 'utf8'));
      assert.deepEqual([version, poses.length, readdirSync(dirname(path))], [1, 1, ['localizer.json']]);
      assertPoseClose(poses[0], truePose(rig.seconds), 0.04);

      // Nothing is awaited while they drive, so no search can answer.
      const [again, other] = [await start({ map_file: mapFile }, 'r1'), await start({ map_file: mapFile }, 'r2')];
      for (const next of [again, other])
        next.drive(0.3, { motion: null, scan: (_, stamp) => next.sendScan(rig.seconds, stamp) });
      assert.deepEqual([again.state, again.heard.poses], ['searching', []]);
      assert.deepEqual(
        [again, other].map(({ heard }) => heard.hypotheses.at(-1).poses.length),
        [1, 0],
      );
    });

    it("beside AMCL's file if that is named, and leaves that alone", async () => {
      const saved_pose_filepath = join(scratchFolder(), 'amcl_saved_pose');
      writeFileSync(saved_pose_filepath, 'of AMCL');
      const rig = await start({ map_file: mapFile, saved_pose_filepath });
      await untilTracking(rig);
      await driveUntil(rig, () => existsSync(`${saved_pose_filepath}.json`));
      assert.deepEqual([readFileSync(saved_pose_filepath, 'utf8'), readdirSync(process.env.ROS_HOME)], ['of AMCL', []]);
    });

    it('under the keys and in the format of release 0.1.0', async () => {
      const { position, orientation } = truePose(0);
      const keys = [realpathSync(mapFile), 'f8680b5949a8855ad59a23149bd2b972e34462e9525e1414c75c351b06298b49'];
      for (const [map, parameters] of [
        [keys[0], { map_file: mapFile }],
        [keys[1], {}],
      ]) {
        mkdirSync(dirname(savedPosePath('/localizer')), { recursive: true });
        writeFileSync(
          savedPosePath('/localizer'),
          JSON.stringify({ version: 1, poses: [{ map, position, orientation }] }),
        );
        const rig = await start(parameters);
        rig.send('map', mapMessage());
        await untilShown(rig, 1, { scan: null });
        // A search answers only when this test waits, so the one place in question is the saved one.
        rig.forget();
        rig.drive(0.3);
        assert.equal(rig.heard.hypotheses.at(-1).poses.length, 1);
        await rig.node.close();
      }
    });

    it('unless save_pose_rate is off', async () => {
      const rig = await start({ map_file: mapFile, save_pose_rate: -1 });
      await untilTracking(rig);
      await rig.node.close();
      assert.equal(existsSync(savedPosePath('/localizer')), false);
    });

    it('over a file that is damaged or of another version, with a warning', async () => {
      const path = join(scratchFolder(), 'poses.json');
      const future = { version: 2, poses: [{ map: 'm', position: [1, 2, 3], orientation: [0, 0, 0, 1] }] };
      for (const content of ['{"version": 1, "po', JSON.stringify(future)]) {
        writeFileSync(path, content);
        const log = keptLog();
        const store = new SavedPoseFile(path, log);
        assert.deepEqual([store.load('m'), log.lines.length], [undefined, 1]);
        for (const seconds of [1, 2]) store.save('m', truePose(seconds));
        await store.close();
        assertPoseClose(new SavedPoseFile(path, log).load('m'), truePose(2), 1e-9);
      }
    });

    it('or warns once where it cannot', async () => {
      const path = join(scratchFolder(), 'poses.json');
      const log = keptLog();
      const store = new SavedPoseFile(path, log);
      mkdirSync(path);
      for (const seconds of [1, 2]) store.save('m', truePose(seconds));
      await store.close();
      assert.equal(log.lines.length, 1);
      assert.deepEqual(readdirSync(dirname(path)), ['poses.json']);
    });
  });
});
