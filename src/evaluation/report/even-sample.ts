/** Keeps every nth of what it is offered, and doubles n whenever it is full. */
export class EvenSample<Item> {
  kept: Item[] = [];
  private offered = 0;
  private stride = 1;
  private size = 0;

  constructor(
    private readonly maxSize: number,
    private readonly sizeOf: (item: Item) => number,
  ) {}

  offer(make: () => Item): void {
    if (this.offered++ % this.stride !== 0) return;
    const item = make();
    this.kept.push(item);
    this.size += this.sizeOf(item);
    if (this.size <= this.maxSize) return;
    this.kept = this.kept.filter((_, index) => index % 2 === 0);
    this.size = this.kept.reduce((sum, each) => sum + this.sizeOf(each), 0);
    this.stride *= 2;
  }
}
