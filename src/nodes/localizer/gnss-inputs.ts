// GNSS, from messages to fixes in the map's frame.
import { type MapFromEarth, mapFromEarthOf } from '../../formats/datum.js';
import { type Header, type NavSatFix, type PoseWithCovarianceStamped, toSeconds } from '../../formats/messages.js';
import type { GnssFix } from '../../localizer/types.js';
import { SENSOR_QOS } from '../bus.js';
import { frameName } from '../tf-buffer.js';
import { Cadence } from './cadence.js';
import type { NodeContext } from './node-context.js';

/** A variance that is not stated adds nothing to the doubt that every fix is given. */
const sigmaOf = (...variances: number[]): number => Math.sqrt(Math.max(0, ...variances.filter(Number.isFinite)));

export class GnssInputs {
  /** The inputs that have given a fix. */
  readonly heard: { readonly name: string; readonly cadence: Cadence; stamp: number }[] = [];
  private projection?: { readonly datum: string; readonly mapFromEarth: MapFromEarth };

  constructor(
    private readonly context: NodeContext,
    private readonly sink: { datumOfMap(): string | undefined; fix(fix: GnssFix): void },
  ) {}

  listen(): void {
    const { context } = this;
    const { gnss_pose_topic, gnss_fix_topic } = context.parameters;
    context.subscribe(gnss_pose_topic, 'geometry_msgs/msg/PoseWithCovarianceStamped', SENSOR_QOS, (message) =>
      this.onPose(gnss_pose_topic, message),
    );
    context.subscribe(gnss_fix_topic, 'sensor_msgs/msg/NavSatFix', SENSOR_QOS, (message) =>
      this.onFix(gnss_fix_topic, message),
    );
  }

  private onPose(topic: string, { header, pose: { pose, covariance } }: PoseWithCovarianceStamped): void {
    const { global_frame_id } = this.context.parameters;
    const frame = frameName(header.frame_id) || global_frame_id;
    if (frame !== global_frame_id)
      return this.context.fault(topic, `Poses on ${topic} are not used: they are in ${frame}, not ${global_frame_id}.`);
    const { x, y } = pose.position;
    this.pass(topic, header, { x, y, sigmaMetres: sigmaOf(covariance[0], covariance[7]) });
  }

  private onFix(topic: string, { header, status, latitude, longitude, position_covariance }: NavSatFix): void {
    const datum = this.context.parameters.map_datum || this.sink.datumOfMap();
    if (!datum) return this.context.fault(topic, `Fixes on ${topic} are not used: set map_datum to place the map.`);
    // With no fix, some drivers send zeros or NaN and leave the status as it was.
    const isOnEarth = Math.abs(latitude) <= 90 && Math.abs(longitude) <= 360 && (latitude !== 0 || longitude !== 0);
    if (status.status < 0 || !isOnEarth) return;
    if (this.projection?.datum !== datum) this.projection = { datum, mapFromEarth: mapFromEarthOf(datum) };
    const [x, y] = this.projection.mapFromEarth(latitude, longitude);
    this.pass(topic, header, { x, y, sigmaMetres: sigmaOf(position_covariance[0], position_covariance[4]) });
  }

  private pass(topic: string, header: Header, fix: GnssFix): void {
    if (!Number.isFinite(fix.x + fix.y)) return;
    this.context.mended(topic);
    let input = this.heard.find(({ name }) => name === topic);
    if (!input) this.heard.push((input = { name: topic, cadence: new Cadence(), stamp: NaN }));
    input.cadence.add(toSeconds(header.stamp) - input.stamp);
    input.stamp = toSeconds(header.stamp);
    this.sink.fix(fix);
  }
}
