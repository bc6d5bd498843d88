import assert from 'node:assert/strict';
import { Belief } from '../../dist/localizer/belief/belief.js';
import { at } from '../support/drive.js';

const matchAt = (x, score, unmapped = 0) => ({
  mapFromBase: at(x, 0),
  score,
  fit: { onSurface: score, throughSurface: 0, unmapped },
});
const trackAt = ({ mapFromBase }) => ({
  mapFromBase,
  covariance: { spread: () => ({ metres: 0.01, radians: 0.001 }) },
});

describe('the belief', () => {
  it('holds unknown space against a place only if more of the view misfits there too', () => {
    const chanceOf = (rival) => {
      const belief = new Belief(3);
      const result = { matches: [matchAt(0, 0.94, 0.04), rival], unlistedScore: 0.6, complete: true };
      belief.weigh({ tracked: new Map(), result, observations: 400, newShare: 1 }, trackAt);
      return belief.hypotheses[1].chance;
    };
    assert.ok(chanceOf(matchAt(20, 0.83, 0.17)) > 0.3);
    assert.ok(chanceOf(matchAt(20, 0.83, 0.04)) < 0.01);
  });

  it('gains no trust in a track off the map from one of its rivals overtaking another', () => {
    const [own, rival, newcomer] = [matchAt(8, 0.2, 0.75), matchAt(-5, 0.56, 0.43), matchAt(-10, 0.57, 0.24)];
    const followed = { track: trackAt(own), chance: 0.6, isFollowed: true };
    const other = { track: trackAt(rival), chance: 0.4 };
    const belief = Object.assign(new Belief(3), { hypotheses: [followed, other], elsewhere: 1e-8, offMap: 1e-8 });
    const tracked = new Map([
      [followed, own],
      [other, rival],
    ]);
    const result = { matches: [newcomer, rival], unlistedScore: 0.48, complete: true };
    belief.weigh({ tracked, result, observations: 400, newShare: 0 }, trackAt);
    assert.ok(Math.abs(followed.chance - 0.6) < 1e-6, `${followed.chance}`);
    assert.ok(belief.hypotheses.every(({ chance }) => chance <= followed.chance));
  });
});

describe("a search of a track's gate", () => {
  /** The chances of a likeness and of anywhere else, which begin at 1e-3 and 1e-8. */
  function doubtAfter(result) {
    const belief = new Belief(8);
    const hypothesis = { track: { mapFromBase: at(0, 0) }, chance: 1 };
    Object.assign(belief, { hypotheses: [hypothesis], elsewhere: 1e-8, offMap: 0 });
    belief.allowLikeness(hypothesis, 1e-3, { metres: 1, radians: 0.1 });
    belief.weighGate(hypothesis, matchAt(0, 0.95), { complete: true, unlistedScore: 0.5, ...result }, 300);
    return [hypothesis.nearby.chance, belief.elsewhere];
  }

  it('rules out a likeness where there is none, and says nothing of elsewhere', () => {
    const [likeness, elsewhere] = doubtAfter({ matches: [matchAt(0.01, 0.95)] });
    assert.ok(likeness < 1e-8 && elsewhere >= 1e-8 / 1.001);
  });

  it('rules out nothing if another place in it fits as well, or if it was cut short', () => {
    for (const result of [
      { matches: [matchAt(0, 0.95), matchAt(0.8, 0.95)] },
      { matches: [matchAt(0.8, 0.99)] },
      { matches: [], unlistedScore: 0.95 },
      { matches: [matchAt(0, 0.95)], complete: false },
    ])
      assert.ok(doubtAfter(result)[0] > 0.99e-3);
  });
});
