export { accumulate, judge } from './align';
export { aimPoints, searchPatch } from './search';
export { fillField, finishCentroids, fitPlanes, reachBricks, sumPoints } from './surfels';
export { keepSupported, keepUpright, spread, thin } from './thinning';
export { insertBrick, markVoxels, rankVoxels, rehash } from './voxels';
