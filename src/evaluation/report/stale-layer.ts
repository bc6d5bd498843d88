// Where the map is stale: what a refresh would change, judged from as many trusted scans as a fixed budget holds.
import type { Cloud } from '../../geometry/cloud.js';
import type { MapSource } from '../../map/map-source.js';
import { sizeOf } from '../../mapping/changes.js';
import { findChanges, voxelMetresOf } from '../../mapping/refresh.js';
import type { View } from '../../mapping/view.js';
import type { ScanRecord } from '../../nodes/localizer/localizer-ports.js';
import { KeyScans, trustedPoseOf, viewOf } from '../../runtime/mapping/key-scans.js';
import type { MapPicture, StaleLayer, StaleSurfaces } from '../page/data.js';
import { pixelsOf } from './change-picture.js';
import { EvenSample } from './even-sample.js';

const MOST_VIEWS = { planar: 1000, spatial: 100 };
/** Fine enough for a point map seen from above, and several times quicker than a refresh. */
const SPATIAL_VOXEL_METRES = 0.3;
const MOST_PIXELS = 50_000;

/** Each pixel once, and evenly fewer where they are too many. */
function packed(cloud: Cloud, picture: MapPicture): string {
  const pairs = new Set<number>();
  for (const [x, y] of pixelsOf(cloud, picture))
    if (Math.max(Math.abs(x), Math.abs(y)) < 2 ** 15) pairs.add((y << 16) | (x & 0xffff));
  const stride = Math.ceil(pairs.size / MOST_PIXELS);
  return Buffer.from(Int32Array.from([...pairs].filter((_, i) => i % stride === 0)).buffer).toString('base64');
}

export class StaleSample {
  private sample?: { readonly planar: boolean; readonly keyScans: KeyScans; readonly views: EvenSample<View> };

  offer(record: ScanRecord): void {
    if (!record.local) return;
    const { planar } = record.local;
    if (this.sample?.planar !== planar) {
      const views = new EvenSample<View>(planar ? MOST_VIEWS.planar : MOST_VIEWS.spatial, () => 1);
      this.sample = { planar, keyScans: new KeyScans(planar, SPATIAL_VOXEL_METRES), views };
    }
    const keyScan = this.sample.keyScans.take(record);
    const mapFromBase = keyScan && trustedPoseOf(record);
    if (!mapFromBase) return;
    this.sample.views.offer(() => {
      const points = keyScan.points().slice();
      return viewOf({ ...keyScan, points: () => points }, mapFromBase);
    });
  }

  /** Undefined if no scan was trusted, or a 2D LiDAR ran on a point map. */
  async finish(map: MapSource, picture: MapPicture): Promise<StaleLayer | undefined> {
    const { planar, views } = this.sample ?? {};
    if (!views?.kept.length || planar !== (map.kind === 'grid')) return undefined;
    const voxelMetres = Math.max(voxelMetresOf(map), planar ? 0 : SPATIAL_VOXEL_METRES);
    const changes = await findChanges(map, voxelMetres, () => views.kept);
    const surfacesOf = (cloud: Cloud): StaleSurfaces => ({
      size: sizeOf(cloud, changes),
      pixels: packed(cloud, picture),
    });
    return { added: surfacesOf(changes.added), cleared: surfacesOf(changes.cleared) };
  }
}
