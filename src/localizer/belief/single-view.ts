// The belief after one scan, with nothing known before it.
import { IDENTITY } from '../../geometry/pose.js';
import type { Match, Scan, SearchRequest, SearchResult } from '../../matching/matcher.js';
import { Surfels } from '../motion/surfels.js';
import { Belief } from './belief.js';
import { confidenceOf, LEAD_NATS } from './confidence.js';
import { observationsIn } from './evidence.js';
import { patchesOf } from './sightings.js';
import { Track } from './track.js';

export interface JudgedPlace {
  readonly match: Match;
  readonly confidence: number;
}

export class SingleView {
  /** What to search for the scan with. */
  readonly request: SearchRequest;
  private readonly observations: number;

  /** It is `planar` if the map or the sensor is. */
  constructor(
    scan: Scan,
    private readonly planar: boolean,
  ) {
    const surfels = new Surfels().find(scan, planar);
    this.observations = observationsIn(patchesOf({ surfels, localFromBase: IDENTITY, planar }).size, planar);
    this.request = { lead: { nats: LEAD_NATS, observations: this.observations } };
  }

  /** The places that the search found, best first. */
  judge(result: SearchResult): JudgedPlace[] {
    const belief = new Belief(Infinity);
    const observation = { tracked: new Map(), result, observations: this.observations, newShare: 1 };
    belief.weigh(observation, (place) => Track.at(place, IDENTITY, this.planar));
    return belief.hypotheses.flatMap((hypothesis) => {
      const { match, covariance } = hypothesis.track;
      const chanceWrong = match?.fit.weakestSupport ? belief.chanceOff(hypothesis, covariance.spread(), 1) : 1;
      return match ? [{ match, confidence: confidenceOf(chanceWrong) }] : [];
    });
  }
}
