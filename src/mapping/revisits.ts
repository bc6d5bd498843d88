// Holds a run's later scans against its earlier ones. A map by local motion has no other check.
import { InputError } from '../errors.js';
import { metresBetween, radiansBetween, type Vec3 } from '../geometry/pose.js';
import type { MapSource } from '../map/map-source.js';
import type { MapMatcher, Match } from '../matching/matcher.js';
import { openMatcher, prepareMap } from '../matching/prepared-map.js';
import { emptyMap, refresh } from './refresh.js';
import type { View } from './view.js';

/** A run has returned if it is this near to where it was so much travel before. */
const RETURN = { travelMetres: 20, metres: 8 };
/** The most that is searched for. */
const DRIFT = { metres: 1, perMetre: 0.02, radians: 0.4 };
/** A smaller shift is within a wall's thickness on the map. */
const TOLERATED_METRES = 0.15;
/** A visit is mapped from so many views, within this travel of its middle. */
const VISIT = { travelMetres: 4, views: 24 };
const CANDIDATE_SPACING_METRES = 1;
const MOST_CHECKS = 16;
/** A scan is of a place if this share of it is mapped, and that much of this fits. A shift must add this to its score. */
const TELLING = { mapped: 0.4, fitting: 0.7, gain: 0.25 };
/** After a break, one of so many views must fit what came before, from within this window. */
const REJOINED = { views: 40, metres: 0.1, radians: 0.02 };
/** A turn counts as the shift that it gives a wall this far off. */
const LEVER_METRES = 5;

export interface MapScale {
  readonly kind: MapSource['kind'];
  readonly voxelMetres: number;
}

export interface Misclosure {
  readonly position: Vec3;
  /** The travel between the two visits. */
  readonly loopMetres: number;
  readonly metres: number;
}

const evenly = <Item>(items: Item[], count: number): Item[] =>
  items.filter((_, i) => (items.length - 1 - i) % Math.ceil(items.length / count) === 0);

/** Of what the views near one of them show. Undefined if that is no surface. */
async function matcherAround(middle: View, views: View[], scale: MapScale): Promise<MapMatcher | undefined> {
  const near = views.filter(({ travelMetres }) => Math.abs(travelMetres - middle.travelMetres) < VISIT.travelMetres);
  const empty = emptyMap(scale.kind, scale.voxelMetres, middle.mapFromSensor.position);
  const { map } = await refresh(empty, scale.voxelMetres, () => evenly(near, VISIT.views));
  try {
    return await openMatcher(await prepareMap(map));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

const match = (matcher: MapMatcher, view: View, metres: number, radians: number): Match =>
  matcher.track(
    { points: view.points(), sensorPosition: [0, 0, 0] },
    { mapFromBase: view.mapFromSensor, metres, radians },
  );

const fits = ({ score, fit }: Match): boolean =>
  1 - fit.unmapped >= TELLING.mapped && score >= TELLING.fitting * (1 - fit.unmapped);

const shiftOf = ({ mapFromSensor }: View, { mapFromBase }: Match): number =>
  Math.max(metresBetween(mapFromSensor, mapFromBase), LEVER_METRES * radiansBetween(mapFromSensor, mapFromBase));

/** Local motion also breaks when someone brushes the LiDAR. Stretches that still fit together are one. */
export async function longestUnbroken(stretches: View[][], scale: MapScale): Promise<View[]> {
  const followsFrom = async (chain: View[], stretch: View[]): Promise<boolean> => {
    const matcher = await matcherAround(chain[chain.length - 1], chain, scale);
    return stretch.slice(0, REJOINED.views).some((view) => {
      const found = matcher && match(matcher, view, REJOINED.metres, REJOINED.radians);
      return found && fits(found) && shiftOf(view, found) <= TOLERATED_METRES;
    });
  };
  let [longest, latest]: View[][] = [[], []];
  for (const stretch of stretches) {
    let chain: View[] = [];
    for (const earlier of new Set([longest, latest]))
      if (chain.length === 0 && earlier.length > 0 && (await followsFrom(earlier, stretch))) chain = earlier;
    for (const view of stretch) chain.push(view);
    latest = chain;
    if (latest.length > longest.length) longest = latest;
  }
  return longest;
}

/** In each of some equal parts of the run, the view that comes nearest to an earlier one. */
function returnsOf(views: View[]): { first: View; later: View }[] {
  const stepOf = ({ travelMetres }: View): number => Math.floor(travelMetres / CANDIDATE_SPACING_METRES);
  const spaced = views.filter((view, i) => i === 0 || stepOf(view) > stepOf(views[i - 1]));
  const nearest: { first: View; later: View; metres: number }[] = [];
  for (const [i, later] of spaced.entries()) {
    const part = Math.floor((MOST_CHECKS * i) / spaced.length);
    for (const first of spaced) {
      if (later.travelMetres - first.travelMetres < RETURN.travelMetres) break;
      const metres = metresBetween(first.mapFromSensor, later.mapFromSensor);
      if (metres < (nearest[part]?.metres ?? RETURN.metres)) nearest[part] = { first, later, metres };
    }
  }
  return nearest.filter(Boolean);
}

/** The clearest case, among some spread over the run, of a scan that fits an earlier visit only when it is moved. */
export async function findMisclosure(views: View[], scale: MapScale): Promise<Misclosure | undefined> {
  let clearest: { misclosure: Misclosure; score: number } | undefined;
  for (const { first, later } of returnsOf(views)) {
    const matcher = await matcherAround(first, views, scale);
    if (!matcher) continue;
    const loopMetres = later.travelMetres - first.travelMetres;
    const asPlaced = match(matcher, later, 0, 0);
    const best = match(
      matcher,
      later,
      Math.min(RETURN.metres, DRIFT.metres + DRIFT.perMetre * loopMetres),
      DRIFT.radians,
    );
    // Reaching on to the first visit from beside it, as from the next aisle, is no gain.
    const gain = best.score - asPlaced.score - Math.max(0, asPlaced.fit.unmapped - best.fit.unmapped);
    const metres = shiftOf(later, best);
    if (!fits(best) || gain < TELLING.gain || metres <= TOLERATED_METRES || best.score < (clearest?.score ?? 0))
      continue;
    clearest = { misclosure: { position: best.mapFromBase.position, loopMetres, metres }, score: best.score };
  }
  return clearest?.misclosure;
}
