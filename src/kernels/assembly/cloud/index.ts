export { accumulate, floorBelow, clearPairs, faceMotion, pairPoints, takeLostShares } from './align';
export { judge } from './judge';
export { aimPoints, searchPatch } from './search';
export { fillField, finishCentroids, fitPlanes, reachBricks, sumPoints } from './surfels';
export { keepSolid, keepSupported, keepUpright, spread } from './thinning';
export { insertBrick, markVoxels, rankVoxels, rehash } from './voxels';
