// The simulator node and the localizer node together in the bundled warehouse, on the in-process bus.
import { fromPoseMessage, toPoseMessage } from '../../formats/conversions.js';
import { readMap } from '../../formats/map-file.js';
import { toSeconds } from '../../formats/messages.js';
import { fromPlanar, metresBetween, type Pose, type StampedPose, toPlanar } from '../../geometry/pose.js';
import type { Log } from '../../log.js';
import type { MapSource } from '../../map/map-source.js';
import { prepareMap } from '../../matching/prepared-map.js';
import { DEFAULT_QOS } from '../../nodes/bus.js';
import type { LocalizerObserver } from '../../nodes/localizer/localizer-ports.js';
import { drivingAreaOf } from '../../sim/driving-area.js';
import { pointMapOfWorld } from '../../sim/mapping.js';
import { openPlaces } from '../../sim/tour.js';
import { WAREHOUSE_MAP } from '../bundled.js';
import { openInlineLocalizer } from '../inline-localizer.js';
import { LocalNetwork } from '../local-bus.js';
import { FIRST_STAMP, openSimulator } from './open-simulator.js';
import { runFor } from './simulated-time.js';

export interface DemoOptions {
  /** A 3D LiDAR on a point map, in place of a 2D one on the grid. */
  readonly spatial: boolean;
  readonly threads: number;
  readonly log: Log;
}

interface DemoRun {
  readonly observer: LocalizerObserver;
  readonly seconds: number;
  readonly kidnapEverySeconds: number;
  /** Each true pose comes before the scan with its stamp. */
  readonly onTruth: (truth: StampedPose) => void;
  /** Gives the stamp of the first scan at the new place. */
  readonly onKidnap: (stamp: number, metres: number) => void;
}

export interface Demo {
  readonly map: MapSource;
  /** Call it once. */
  run(options: DemoRun): Promise<void>;
  close(): Promise<void>;
}

const SPATIAL_ROBOT = { lidar: 'vlp16', mount: [0, 0, 0.8, 0, 0, 0] };

export async function openDemo({ spatial, threads, log }: DemoOptions): Promise<Demo> {
  const network = new LocalNetwork(FIRST_STAMP);
  const parameters = { publish_clock: false, ...(spatial && SPATIAL_ROBOT) };
  const simulator = await openSimulator(network.createBus({ name: 'simulator', parameters, log }), () => network.now);
  const map = spatial ? pointMapOfWorld(simulator.world) : await readMap(WAREHOUSE_MAP);
  const places = openPlaces(drivingAreaOf(simulator.world)).map(fromPlanar);

  async function run({ observer, seconds, kidnapEverySeconds, onTruth, onKidnap }: DemoRun): Promise<void> {
    const user = network.createBus({ name: 'demo', log });
    const teleports = user.publisher('teleport', 'geometry_msgs/msg/PoseStamped', DEFAULT_QOS);
    let worldFromBase: Pose | undefined;
    user.subscribe('ground_truth', 'geometry_msgs/msg/PoseStamped', DEFAULT_QOS, ({ header, pose }) => {
      const truth = { stamp: toSeconds(header.stamp), pose: fromPoseMessage(pose) };
      const metres = metresBetween(worldFromBase ?? truth.pose, truth.pose);
      if (metres > 1) onKidnap(truth.stamp, metres);
      worldFromBase = truth.pose;
      onTruth(truth);
    });

    const inputs = spatial ? { scan_topic: '' } : { points_topic: '' };
    const bus = network.createBus({ name: 'localizer', parameters: inputs, log });
    const localizer = await openInlineLocalizer({ bus, map: await prepareMap(map), threads, observer });
    try {
      localizer.activate();
      simulator.node.activate();
      for (let done = 0; done < seconds; done += kidnapEverySeconds) {
        if (worldFromBase) {
          const header = { stamp: { sec: 0, nanosec: 0 }, frame_id: 'map' };
          teleports.publish({ header, pose: toPoseMessage(farFrom(worldFromBase, places)) });
        }
        await runFor(network, Math.min(kidnapEverySeconds, seconds - done));
      }
    } finally {
      await localizer.close();
    }
  }
  return { map, run, close: () => simulator.node.close() };
}

/** The farthest of the places, turned well away from the present heading. */
function farFrom(here: Pose, places: readonly Pose[]): Pose {
  const farthest = places.reduce((best, place) =>
    metresBetween(here, place) > metresBetween(here, best) ? place : best,
  );
  return fromPlanar({ ...toPlanar(farthest), yaw: toPlanar(here).yaw + 2 });
}
