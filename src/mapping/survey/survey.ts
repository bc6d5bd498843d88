// Holds a run's views against a map: which surfaces they add to it, and which of its surfaces they look through.
import { invert, toRotationMatrix } from '../../geometry/pose.js';
import { CellBox } from '../cells.js';
import type { Views } from '../view.js';
import { Voxels } from '../voxels.js';
import { type Agreement, Evidence } from './evidence.js';
import { FieldOfView, RangeImage, Sight } from './range-image.js';
import { MOST_RANGE_METRES, onSite, type Site, type SiteView } from './site.js';
import { TILE_RADIUS_METRES, Tiles } from './tiles.js';
import { judge } from './verdicts.js';

/** How far noise and an error in the pose may put a return from its surface, beyond the size of a voxel. */
const MARGIN = { metres: 0.05, perMetre: 0.01 };

export interface Survey {
  /** All that the views hit, and the old map's surfaces within their range. */
  readonly voxels: Voxels;
  readonly verdicts: Uint8Array;
  readonly agreement: Agreement;
  /** Round where the sensor has been, in voxels. */
  readonly pathBox: CellBox;
}

/** Goes through the views twice: a place may be looked through before anything is seen in it. */
export async function survey(site: Site, views: Views): Promise<Survey> {
  const surveyor = new Surveyor(site);
  for await (const view of views()) surveyor.gather(view.lidar, onSite(site, view));
  const evidence = new Evidence(surveyor.addOldSurfaces());
  let count = 0;
  for await (const view of views()) surveyor.weigh(view.lidar, onSite(site, view), count++, evidence);
  const { voxels, pathBox } = surveyor;
  return { voxels, pathBox, verdicts: judge(site, voxels, evidence, count), agreement: evidence.agreement() };
}

class Surveyor {
  readonly voxels: Voxels;
  readonly pathBox = new CellBox();
  /** Squares of ground that hold all that was in range, so that the rest of a large map costs nothing. */
  private readonly inRange = new Voxels(MOST_RANGE_METRES);
  private tiles = new Tiles(new Float32Array());
  private readonly image: RangeImage;
  private readonly fields: FieldOfView[] = [];
  /** The mean range from which each voxel was hit. */
  private readonly hitRanges: number[] = [];

  constructor(private readonly site: Site) {
    this.voxels = new Voxels(site.voxelMetres);
    this.image = new RangeImage(site.planar, site.voxelMetres);
  }

  gather(lidar: number, { siteFromSensor: { position }, points, returns }: SiteView): void {
    const { voxels, hitRanges } = this;
    const [x, y, z] = position;
    for (let at = 0; at < returns.length; at += 3) {
      const voxel = voxels.add(returns[at], returns[at + 1], returns[at + 2]);
      const range = Math.sqrt((returns[at] - x) ** 2 + (returns[at + 1] - y) ** 2 + (returns[at + 2] - z) ** 2);
      const mean = hitRanges[voxel] ?? 0;
      hitRanges[voxel] = mean + (range - mean) / voxels.pointCount(voxel);
    }
    this.pathBox.include(Math.floor(x / voxels.metres), Math.floor(y / voxels.metres), 1);
    for (const i of [-1, 0, 1])
      for (const j of [-1, 0, 1]) this.inRange.add(x + i * MOST_RANGE_METRES, y + j * MOST_RANGE_METRES, 0);
    (this.fields[lidar] ??= new FieldOfView(this.site.planar)).widen(points);
  }

  /** Ends the gathering. Returns which voxels are on the old map. */
  addOldSurfaces(): Uint8Array {
    const { voxels, inRange } = this;
    const { surfaces } = this.site;
    const isMapped = new Uint8Array(voxels.count + surfaces.length / 3);
    for (let at = 0; at < surfaces.length; at += 3) {
      if (inRange.find(surfaces[at], surfaces[at + 1], 0) >= 0)
        isMapped[voxels.add(surfaces[at], surfaces[at + 1], surfaces[at + 2])] = 1;
    }
    this.tiles = new Tiles(voxels.centroids);
    return isMapped.slice(0, voxels.count);
  }

  weigh(lidar: number, { siteFromSensor, points, returns }: SiteView, view: number, evidence: Evidence): void {
    const { voxels, image, hitRanges } = this;
    for (let at = 0; at < returns.length; at += 3)
      evidence.hit(voxels.find(returns[at], returns[at + 1], returns[at + 2]), view);

    image.set(points);
    const [field, { centroids, metres }] = [this.fields[lidar], voxels];
    const reachMetres = Math.min(MOST_RANGE_METRES, field.reachMetres);
    const { orientation, position } = invert(siteFromSensor);
    const [r0, r1, r2, r3, r4, r5, r6, r7, r8] = toRotationMatrix(orientation);
    for (const { centreX, centreY, members } of this.tiles.around(siteFromSensor.position, reachMetres)) {
      const [ahead, aside] = [r0 * centreX + r1 * centreY + position[0], r3 * centreX + r4 * centreY + position[1]];
      if (image.hidesDisc(ahead, aside, TILE_RADIUS_METRES, field)) continue;
      for (const voxel of members) {
        const at = 3 * voxel;
        const x = r0 * centroids[at] + r1 * centroids[at + 1] + r2 * centroids[at + 2] + position[0];
        const y = r3 * centroids[at] + r4 * centroids[at + 1] + r5 * centroids[at + 2] + position[1];
        const z = r6 * centroids[at] + r7 * centroids[at + 1] + r8 * centroids[at + 2] + position[2];
        const range = Math.sqrt(x * x + y * y + z * z);
        if (range > reachMetres || range === 0 || evidence.lastHit[voxel] === view) continue;
        const marginMetres = metres + MARGIN.metres + MARGIN.perMetre * range;
        const sight = image.look(x, y, z, range, marginMetres, field);
        if (sight >= 0) evidence.pass(voxel, sight);
        // Far more beams graze the ground than hit any one voxel of it.
        else if (sight === Sight.Grazed && z >= 0) evidence.doubt(voxel);
        else if (sight === Sight.NoReturn && field.holds(x, y, z, range, marginMetres))
          evidence.passWithNoReturn(voxel, range < hitRanges[voxel]);
      }
    }
  }
}
