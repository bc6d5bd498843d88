import assert from 'node:assert/strict';
import { compose } from '../../dist/geometry/pose.js';
import { Lidar, sweepPoints } from '../../dist/sim/lidar.js';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { at, drive, during, siteOf, statesOf, worldOf } from '../support/drive.js';
import { clutteredHall } from '../support/point-scenes.js';

const CAB = worldOf([
  [-1.2, -1.1, 1.2, -1],
  [-1.2, 1, 1.2, 1.1],
  [-1.3, -1.1, -1.2, 1.1],
]).bodies;

function storey(seed, size) {
  const { shell, boxes } = clutteredHall(seed, { boxCount: 30, ...size });
  return [...shell, ...CAB, ...boxes.filter(({ worldFromBody }) => Math.abs(worldFromBody.position[1]) > 2.3)];
}

describe('a robot in a lift, whose door shuts from 2 to 4 s and opens from 6 to 8 s', () => {
  const mapped = storey(3);
  const route = (t) => at(Math.max(0, 0.5 * (t - 9)), 0);

  async function rideTo(bodies) {
    const sweep = (sent) => {
      const { stamp, baseFromSensor } = sent;
      const shut = Math.min(1, (stamp - 2) / 2, (8 - stamp) / 2);
      const door = shut > 0 ? worldOf([[1.2, 1.1 - 2.2 * shut, 1.3, 1.1]]).bodies : [];
      const world = { bodies: [...(stamp < 5 ? mapped : bodies), ...door] };
      const lidar = new Lidar({ world, spec: LIDAR_PRESETS['rplidar-a2'], seed: Math.round(10 * stamp) });
      return { ...sent, ...sweepPoints(lidar.sweep((t) => compose(route(t), baseFromSensor), stamp)) };
    };
    const actions = { 0: ({ localizer }) => localizer.setInitialPose(at(0.01, 0)) };
    return during(drive(await siteOf({ bodies: mapped }), { route, seconds: 16, sweep, actions }).rows, 11);
  }

  it('is trusted when it drives out on the same storey', async () => {
    assert.deepEqual(statesOf(await rideTo(mapped)), ['tracking']);
  });

  it('has no pose on a storey that is not on the map', async () => {
    assert.deepEqual(statesOf(await rideTo(storey(8, { length: 30, width: 11 }))), ['searching']);
  });
});
