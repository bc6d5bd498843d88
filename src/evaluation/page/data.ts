// What report.html holds. Places are in the map's frame, in metres and radians; times are seconds since the first scan.
import type { PlanarPose } from '../../geometry/pose.js';
import type { LocalizerState } from '../../localizer/types.js';
import type { Metrics } from '../metrics.js';

export interface MapPicture {
  /** A data URL. The image's rows run along the picture frame's x, and its first row is at y = 0. */
  readonly url: string;
  readonly pixelMetres: number;
  readonly mapFromPicture: PlanarPose;
  /** The corners of the bulk of what is mapped, in the map's frame. */
  readonly corners: [x: number, y: number][];
}

export interface StaleSurfaces {
  /** With its unit. */
  readonly size: string;
  /** Base64 of little-endian int16 columns and rows of the map's picture. */
  readonly pixels: string;
}

/** Surfaces that were seen but are not mapped, and that are mapped but were seen through. */
export type StaleLayer = Record<'added' | 'cleared', StaleSurfaces>;

/** Null where there was no value. */
export type Column = (number | null)[];

/** One entry for each stretch of scans, with the worst values in it. */
export interface Timeline {
  readonly seconds: number[];
  readonly confidence: Column;
  readonly fit: Column;
  readonly ms: Column;
}

/** Against the reference. With none, `ours` is the distance to the other localizer. */
export interface ErrorSeries {
  readonly seconds: number[];
  readonly ours: Column;
  readonly other: Column;
}

/** `joined` is 1 where a line leads to the point from the one before. */
export type PathPoint = [x: number, y: number, joined: 0 | 1, seconds: number, confidence: number];

export interface Frame {
  /** Its index among the scans that were used. */
  readonly scan: number;
  readonly stamp: number;
  readonly seconds: number;
  readonly state: LocalizerState;
  readonly confidence: number;
  readonly fit?: number;
  readonly pose?: PlanarPose;
  readonly hypotheses: PlanarPose[];
  /** Base64 of little-endian int16 x and y in centimetres, about the base and level. */
  readonly points: string;
  /** This and the error are there only for a scan that the metrics count. */
  readonly reference?: PlanarPose;
  readonly other?: PlanarPose;
  readonly errorMetres?: number;
}

export interface ReportEvent {
  /** That of the frame which shows it. */
  readonly scan: number;
  readonly seconds: number;
  readonly kind: string;
  readonly message: string;
}

export interface ReportData {
  readonly title: string;
  readonly details: string;
  readonly metrics: Metrics;
  readonly health: [heading: string, text: string][];
  readonly trustedConfidence: number;
  readonly map: MapPicture;
  readonly stale?: StaleLayer;
  readonly timeline: Timeline;
  readonly errors: ErrorSeries;
  readonly paths: Record<'ours' | 'reference' | 'other', PathPoint[]>;
  /** In order of time. */
  readonly frames: Frame[];
  /** Of so many scans, `frames` has those near events and the worst errors, and one in `stride` of the rest. */
  readonly thinning: { readonly scans: number; readonly stride: number };
  readonly events: ReportEvent[];
  readonly eventsLeftOut: number;
}
