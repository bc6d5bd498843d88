export { accumulate, descend, floorBelow } from './align';
export { judge } from './judge';
export { clearPairs, pairPoints } from './pairs';
export { aimPoints, searchPatch } from './search';
export { faceMotion, takeLostShares } from './support';
export { fillField, finishCentroids, fitPlanes, reachBricks, sumPoints } from './surfels';
export { keepAll, keepSolid, keepSupported, mix, sortUpright, spread } from './thinning';
export { insertBrick, markVoxels, rankVoxels, rehash } from './voxels';
