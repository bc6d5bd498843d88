export { accumulate, descend, floorBelow } from './align';
export { aimPoints } from './job';
export { judge } from './judge';
export { clearPairs, pairPoints } from './pairs';
export { searchDistrict, searchPatch } from './search';
export { faceMotion, takeLostShares } from './support';
export { fillField, finishCentroids, fitPlanes, reachBricks, sumPoints } from './surfels';
export { keepAll, keepSolid, keepSupported, mix, sortUpright, spread } from './thinning';
export { insertBrick, markVoxels, rankVoxels, rehash } from './voxels';
