import assert from 'node:assert/strict';
import { join } from 'node:path';
import { writeMap } from '../../dist/formats/map-file.js';
import { compose, fromPlanar, metresBetween } from '../../dist/geometry/pose.js';
import { assertRefused, replay } from '../support/commands.js';
import { saved, scratchFolder } from '../support/environment.js';
import { bagOf, SCAN, START, TF } from '../support/flat-bags.js';
import { fixMessage, odometryPose, poseMessage, scanMessage } from '../support/flat-robot.js';
import { tfMessage, truePose, TWIN_METRES, twinFlats } from '../support/flat-robot.js';

const POSE = 'geometry_msgs/msg/PoseWithCovarianceStamped';
const inTwin = (t) => compose(fromPlanar({ x: TWIN_METRES, y: 0, yaw: 0 }), truePose(t));

const bagWith = (topic, type, messageAt) =>
  bagOf((t, stamp) => [
    [topic, type, messageAt(t, stamp)],
    ['/tf', TF, tfMessage(stamp, 'odom', 'base_link', odometryPose(t))],
    ['/scan', SCAN, scanMessage(truePose(t), stamp, { frame: 'base_link' })],
  ]);

function assertInTwin({ rows, health }, name) {
  for (const { stamp, state, pose } of rows.slice(-5))
    assert.ok(state === 'tracking' && metresBetween(pose, inTwin(stamp - START)) < 0.05, `${state} at ${stamp}`);
  assert.deepEqual(health.sensors.at(-1), { ...health.sensors.at(-1), kind: 'GNSS', name, messages: 20 });
}

const assertUnsure = ({ rows }) => assert.ok(rows.every(({ state }) => state === 'searching'));

describe('GNSS in a replay, between two flats that are alike', () => {
  let map;
  before(() => writeMap((map = join(scratchFolder(), 'twins.yaml')), twinFlats()));

  it('is taken from a fix once the map has a datum', async () => {
    const bag = await bagWith('/ublox/fix', 'sensor_msgs/msg/NavSatFix', (t, stamp) => fixMessage(stamp));
    const without = replay(bag, map);
    assertUnsure(without);
    assert.match(without.health.unused[0], /\/ublox\/fix needs --datum/);
    assertInTwin(replay(bag, map, ['--datum', '48,11']), '/ublox/fix');
    const params = saved({ 'robot.yaml': 'localizer:\n  ros__parameters:\n    map_datum: [48, 11.0, 0]\n' });
    assertInTwin(replay(bag, map, ['--params', params]), '/ublox/fix');
    assertRefused(['replay', bag, '--map', map, '--out', scratchFolder(), '--datum', '48'], /latitude,longitude/);
  });

  it('is taken from a pose, unless that is the reference', async () => {
    const bag = await bagWith('/gnss/pose', POSE, (t, stamp) => poseMessage(stamp, 'map', inTwin(t)));
    assertInTwin(replay(bag, map), '/gnss/pose');
    assertUnsure(replay(bag, map, ['--reference', 'gnss/pose']));
  });
});
