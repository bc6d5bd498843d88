/** A seeded generator (SplitMix32), so that a simulated run repeats exactly. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = seed | 0;
  }

  /** In [low, high). */
  uniform(low = 0, high = 1): number {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return low + ((high - low) * ((bits ^ (bits >>> 15)) >>> 0)) / 2 ** 32;
  }

  gaussian(sigma = 1): number {
    return sigma * Math.sqrt(-2 * Math.log(1 - this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  /** A stream of its own, so that one sensor's draws leave another's unchanged. */
  fork(): Random {
    return new Random(this.uniform(0, 2 ** 32));
  }
}
