// Searches with the whole view and, where that fits nowhere well, with the parts of it that a cropped map holds.
import type { Vec3 } from '../../geometry/pose.js';
import type { Scan, SearchRequest } from '../matcher.js';
import type { Place } from './evidence.js';
import { GOOD_SCORE } from './place-list.js';
import type { Searching } from './place-search.js';
import { TiltSearch, type TiltSearchParts } from './tilt-search.js';
import { levelling, upOf, upsOfPlanes } from './tilts.js';
import { VIEW_PARTS, viewOfPart } from './view-parts.js';

/** Of the whole search's, for each part. A part is meant to be mapped, so a shallow search must find it. */
const PART_BUDGET = 0.15;
/** A place that scores less than this of what is mapped may be a likeness, which another part would beat. */
const EXCELLENT_SCORE = 0.9;

/** Fills the list, and returns the score that a place it did not get to may have. `expected` is up in the base frame. */
export function* searchView(parts: TiltSearchParts, expected: Vec3, request: SearchRequest): Searching<number> {
  const { list, effort, sample, scan, window } = parts;
  const keepsTilt = Boolean(window ?? request.tiltIsKnown);
  const { budgetNodes } = effort;
  const whole = new TiltSearch(parts);
  const open = yield* keepsTilt ? whole.near(expected) : whole.suggested(expected, budgetNodes);
  if (list.bestScore >= GOOD_SCORE || open <= (request.leastScore ?? 0)) return open;

  sample.load(scan, levelling(expected));
  let up = expected;
  if (whole.fits) up = upOf(list.places[0].pose.orientation);
  else if (!keepsTilt && !sample.isSinglePlane) up = upsOfPlanes(sample, expected).at(0) ?? expected;
  let bounded: { best: Place; open: number } | undefined;
  for (const viewPart of VIEW_PARTS) {
    sample.load(scan, levelling(up));
    const part = !effort.isLate && viewOfPart(sample, up, viewPart);
    const openByPart = part ? yield* searchPart(parts, part, [up, expected], budgetNodes) : undefined;
    if (openByPart === undefined) continue;
    bounded = { best: list.places[0], open: Math.min(open, openByPart) };
    if (list.bestScore >= EXCELLENT_SCORE * list.mappedShare) break;
  }
  if (bounded && bounded.best === list.places[0]) return bounded.open;
  return keepsTilt || whole.fits || sample.isSinglePlane ? open : yield* whole.around(expected, budgetNodes);
}

/**
 * Lists the places that fit the part, scored by the whole view. If they hold the best of all, the part stands for all of
 * the view that is mapped there, and its bound is returned on that scale.
 */
function* searchPart(
  parts: TiltSearchParts,
  part: Scan,
  ups: Vec3[],
  budgetNodes: number,
): Searching<number | undefined> {
  const { list, effort, sample, scan } = parts;
  const partList = list.forPart();
  const search = new TiltSearch({ ...parts, scan: part, list: partList });
  const adopted = new Map<Place, Place>();
  const adoptRivals = (): void => {
    sample.load(scan, partList.places[0].pose.orientation);
    for (const place of partList.rivals) if (!adopted.has(place)) adopted.set(place, list.adopt(place.pose));
  };
  effort.allow(PART_BUDGET * budgetNodes);
  yield* search.probeAll(ups, ups[0], GOOD_SCORE);
  if (partList.bestScore < GOOD_SCORE) return undefined;
  adoptRivals();
  if (!list.bestFitsWhereMapped || ![...adopted.values()].includes(list.places[0])) return undefined;

  partList.seekDownTo(list.clearScore / list.mappedShare);
  effort.allow(budgetNodes);
  const open = yield* search.atBest();
  adoptRivals();
  return list.mappedShare * Math.max(open, partList.unlistedScore);
}
