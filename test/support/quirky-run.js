// The simulator node, with quirks, beside the localizer node in the bundled warehouse.
import { fromPoseMessage } from '../../dist/formats/conversions.js';
import { readMap } from '../../dist/formats/map-file.js';
import { toSeconds } from '../../dist/formats/messages.js';
import { prepareMap } from '../../dist/matching/prepared-map.js';
import { DEFAULT_QOS } from '../../dist/nodes/bus.js';
import { WAREHOUSE_MAP } from '../../dist/runtime/bundled.js';
import { openInlineLocalizer } from '../../dist/runtime/inline-localizer.js';
import { LocalNetwork } from '../../dist/runtime/local-bus.js';
import { FIRST_STAMP, openSimulator } from '../../dist/runtime/simulator/open-simulator.js';
import { poseError } from './figures.js';

const log = { info() {}, warn() {}, error() {} };
let warehouse;

/**
 * `robot` and `localizer` are the two nodes' parameters. Returns a row for each scan, with its error against the true
 * pose at its stamp, every finding with the time when it was said, and the last health and diagnosis.
 */
export async function quirkyRun(quirks, { seconds, robot = {}, localizer = { points_topic: '' }, map } = {}) {
  const network = new LocalNetwork(FIRST_STAMP);
  const busOf = (name, parameters) => network.createBus({ name, parameters, log });
  const simulated = { publish_clock: false, backend: 'raycast', quirks, ...robot };
  const simulator = await openSimulator(busOf('simulator', simulated), () => network.now);
  const run = { rows: [], said: [] };
  const truths = new Map();
  const user = busOf('user');
  user.subscribe('ground_truth', 'geometry_msgs/msg/PoseStamped', DEFAULT_QOS, ({ header, pose }) =>
    truths.set(toSeconds(header.stamp).toFixed(3), fromPoseMessage(pose)),
  );
  user.subscribe(
    '/diagnostics',
    'diagnostic_msgs/msg/DiagnosticArray',
    DEFAULT_QOS,
    ({ status }) => ([run.diagnosis] = status),
  );
  const observer = {
    scan: ({ estimate }) => run.rows.push({ ...estimate, seconds: network.now - FIRST_STAMP }),
    event: ({ kind, message }) => kind === 'sensor' && run.said.push({ seconds: network.now - FIRST_STAMP, message }),
    health: (health) => (run.health = health),
  };
  map ??= warehouse ??= await prepareMap(await readMap(WAREHOUSE_MAP));
  const node = await openInlineLocalizer({ bus: busOf('localizer', localizer), map, threads: 1, observer });
  node.activate();
  simulator.node.activate();
  network.advanceTo(FIRST_STAMP + seconds);
  await Promise.all([node.close(), simulator.node.close()]);
  run.rows = run.rows.flatMap((row) => {
    const truth = truths.get(row.stamp.toFixed(3));
    return truth || !row.motion ? { ...row, ...poseError(row.motion?.mapFromBase, truth) } : [];
  });
  return run;
}
