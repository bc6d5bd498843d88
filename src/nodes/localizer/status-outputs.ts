// What the node says about itself: confidence, state, and what RViz shows.
import { messageOf } from '../../errors.js';
import { toPoseMessage } from '../../formats/conversions.js';
import { type Header, type Messages, toTime } from '../../formats/messages.js';
import { encodePointCloud2 } from '../../formats/point-cloud2.js';
import { withoutOrigin } from '../../geometry/cloud.js';
import type { Pose } from '../../geometry/pose.js';
import type { Estimate, LocalizerState } from '../../localizer/types.js';
import { DEFAULT_QOS, LATCHED_QOS, type Publisher } from '../bus.js';
import type { NodeMap } from './localizer-ports.js';
import type { NodeContext } from './node-context.js';

export class StatusOutputs {
  private readonly confidence: Publisher<Messages['std_msgs/msg/UInt8']>;
  private readonly state: Publisher<Messages['std_msgs/msg/String']>;
  private readonly lost: Publisher<Messages['std_msgs/msg/Bool']>;
  private readonly hypotheses: Publisher<Messages['geometry_msgs/msg/PoseArray']>;
  private readonly mapCloud: Publisher<Messages['sensor_msgs/msg/PointCloud2']>;
  private shownMap?: NodeMap;
  shownState: LocalizerState = 'searching';

  constructor(private readonly context: NodeContext) {
    this.confidence = context.publisher('~/confidence', 'std_msgs/msg/UInt8', DEFAULT_QOS);
    this.state = context.publisher('~/state', 'std_msgs/msg/String', DEFAULT_QOS);
    this.lost = context.publisher('~/lost', 'std_msgs/msg/Bool', DEFAULT_QOS);
    this.hypotheses = context.publisher('~/hypotheses', 'geometry_msgs/msg/PoseArray', DEFAULT_QOS);
    this.mapCloud = context.publisher('~/map_cloud', 'sensor_msgs/msg/PointCloud2', LATCHED_QOS);
  }

  get wantsState(): boolean {
    return this.confidence.hasSubscribers() || this.state.hasSubscribers() || this.lost.hasSubscribers();
  }

  publishState({ confidence, state }: Estimate): void {
    this.shownState = state;
    if (this.confidence.hasSubscribers()) this.confidence.publish({ data: confidence });
    if (this.state.hasSubscribers()) this.state.publish({ data: state });
    if (this.lost.hasSubscribers()) this.lost.publish({ data: state === 'searching' });
  }

  publishHypotheses(hypotheses: () => Pose[]): void {
    if (!this.hypotheses.hasSubscribers()) return;
    this.hypotheses.publish({ header: this.header(), poses: hypotheses().map(toPoseMessage) });
  }

  /** Sends each map's outline once, when someone first wants it. Undefined forgets one that is on its way. */
  showMap(map: NodeMap | undefined): void {
    if (map === this.shownMap) return;
    this.shownMap = map?.outline && this.mapCloud.hasSubscribers() ? map : undefined;
    this.shownMap
      ?.outline?.()
      .then((outline) => {
        if (map === this.shownMap) this.mapCloud.publish(encodePointCloud2(this.header(), withoutOrigin(outline)));
      })
      .catch((error) => {
        if (map === this.shownMap) this.context.bus.log.warn(`The map can't be shown: ${messageOf(error)}`);
      });
  }

  private header(): Header {
    return { stamp: toTime(this.context.bus.now()), frame_id: this.context.parameters.global_frame_id };
  }
}
