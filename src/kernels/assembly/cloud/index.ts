export { accumulate, floorBelow, judge } from './align';
export { aimPoints, searchPatch } from './search';
export { fillField, finishCentroids, fitPlanes, reachBricks, sumPoints } from './surfels';
export { keepSolid, keepSupported, keepUpright, spread } from './thinning';
export { insertBrick, markVoxels, rankVoxels, rehash } from './voxels';
