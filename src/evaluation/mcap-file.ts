// replay.mcap: the map, the poses and the scans that they place, to be opened on its own in Foxglove or RViz.
import { toGridMessage, toPoseMessage, toTransformMessage } from '../formats/conversions.js';
import { type Header, type Messages, type MessageType, toTime } from '../formats/messages.js';
import { encodePointCloud2 } from '../formats/point-cloud2.js';
import type { MapSource } from '../map/map-source.js';
import { outlineOf } from '../map/outline.js';
import { POINT_CLOUD } from '../nodes/lidar-message.js';
import type { LocalizerParameters } from '../nodes/localizer/localizer-parameters.js';
import type { Recorder, RecorderFactory } from '../runtime/recording/recording.js';
import { RunClock } from './run-clock.js';
import { pointsInBase } from './scan-points.js';

const NAME = 'replay.mcap';
const STATE_TOPIC = '/localizer/state';
const MAP_POINTS = 2_000_000;
const SCAN_POINTS = 10_000;

type Frames = Pick<LocalizerParameters, 'global_frame_id' | 'base_frame_id'>;

/** As against a simulated bag, or a user's own recording of these topics. */
async function isReplayMcap(path: string): Promise<boolean> {
  const { topicsWrittenTo } = await import('../formats/bag/mcap-writer.js');
  return (await topicsWrittenTo(path)).includes(STATE_TOPIC);
}

/** For a run that writes none: an earlier run's would pass for this one's. */
export const noMcapFile: RecorderFactory = (folder) => ({ finish: () => folder.retire(NAME, isReplayMcap) });

export const mcapFile =
  (
    mapSource: () => Promise<MapSource>,
    { global_frame_id: mapFrame, base_frame_id: baseFrame }: Frames,
  ): RecorderFactory =>
  async (folder): Promise<Recorder> => {
    const path = folder.stage(NAME);
    let unwrittenMap: MapSource | undefined = await mapSource();
    const { createBag } = await import('../formats/bag/mcap-writer.js');
    const bag = await createBag(path);
    const clock = new RunClock();
    let firstStamp: number | undefined;

    function write<T extends MessageType>(topic: string, type: T, message: Messages[T], latched = false): void {
      // A failure comes up again in `finish`.
      bag.write(topic, type, (firstStamp ?? 0) + clock.seconds, message, { latched }).catch(() => {});
    }

    function writeMap(header: Header): void {
      if (unwrittenMap?.kind === 'grid')
        write('/map', 'nav_msgs/msg/OccupancyGrid', toGridMessage(header, unwrittenMap), true);
      else if (unwrittenMap) {
        const { origin, points } = outlineOf(unwrittenMap, MAP_POINTS);
        // In a frame of its own, since float32 cannot hold UTM coordinates.
        const transform = toTransformMessage({ position: origin, orientation: [0, 0, 0, 1] });
        const child_frame_id = `${mapFrame}_cloud`;
        write('/tf_static', 'tf2_msgs/msg/TFMessage', { transforms: [{ header, child_frame_id, transform }] }, true);
        write('/map_cloud', POINT_CLOUD, encodePointCloud2({ ...header, frame_id: child_frame_id }, points), true);
      }
      unwrittenMap = undefined;
    }

    return {
      scan(record) {
        const { stamp, sweep, estimate } = record;
        if (!sweep) return;
        firstStamp ??= Math.max(0, stamp);
        clock.advance(record);
        const header = { stamp: toTime(stamp), frame_id: mapFrame };
        writeMap(header);
        write(STATE_TOPIC, 'std_msgs/msg/String', { data: estimate.state });
        write('/localizer/confidence', 'std_msgs/msg/UInt8', { data: estimate.confidence });
        const poses = record.hypotheses().map(toPoseMessage);
        write('/localizer/hypotheses', 'geometry_msgs/msg/PoseArray', { header, poses });
        if (!estimate.motion) return;
        const { mapFromBase, covariance } = estimate.motion;
        const transforms = [{ header, child_frame_id: baseFrame, transform: toTransformMessage(mapFromBase) }];
        write('/tf', 'tf2_msgs/msg/TFMessage', { transforms });
        const pose = { pose: toPoseMessage(mapFromBase), covariance };
        write('/localizer/pose', 'geometry_msgs/msg/PoseWithCovarianceStamped', { header, pose });
        const points = pointsInBase(sweep, estimate.motion, SCAN_POINTS);
        write('/localizer/scan', POINT_CLOUD, encodePointCloud2({ ...header, frame_id: baseFrame }, points));
      },
      finish: () => bag.finish(),
    };
  };
