import fc from 'fast-check';
import * as math from 'mathjs';
import { Random } from '../../dist/geometry/random.js';
import { Covariance, informationRows } from '../../dist/localizer/covariance.js';
import { assertClose } from '../support/assertions.js';
import { seeded } from '../support/environment.js';

const SIZE = 9;
const draw = (random, rows, columns) =>
  Array.from({ length: rows }, () => Array.from({ length: columns }, () => random.gaussian()));
const gram = (factor) => math.multiply(factor, math.transpose(factor));
const identity = (n) => math.identity(n).toArray();

describe('the sparse covariance, against dense algebra', () => {
  it('applies a cross-product transition as F P Fᵀ', () => {
    const random = new Random(1);
    const dense = gram(draw(random, SIZE, SIZE));
    const lever = [0.3, -0.2, 0.7];
    const transition = identity(SIZE);
    identity(3).forEach((axis, j) => math.cross(axis, lever).forEach((value, i) => (transition[6 + i][3 + j] = value)));
    const covariance = new Covariance(SIZE, dense.flat());
    covariance.coupleCross(6, 3, lever);
    assertClose(covariance.values, math.multiply(transition, dense, math.transpose(transition)).flat(), 1e-10);
  });

  it('updates as the information form does, whatever the rank of the match', () => {
    const check = (seed, rank) => {
      const random = new Random(seed);
      const prior = gram(draw(random, SIZE, SIZE + 3));
      const information = gram(draw(random, 6, rank));
      const [error] = draw(random, 1, 6);
      const lift = math.transpose(identity(SIZE).slice(0, 6));
      const posterior = math.inv(math.add(math.inv(prior), math.multiply(lift, information, math.transpose(lift))));

      const covariance = new Covariance(SIZE, prior.flat());
      const { correction } = covariance.absorb(informationRows(information.flat()), error);
      assertClose(covariance.values, posterior.flat(), 1e-6);
      assertClose(correction, math.multiply(posterior, lift, information, error), 1e-6);
    };
    fc.assert(fc.property(fc.integer(), fc.integer({ min: 1, max: 6 }), check), seeded(30));
  });
});
