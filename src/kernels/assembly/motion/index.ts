export { cropAndMove } from './deskew';
export { ignoreEscorts } from './escorts';
export { findLines } from './lines';
export { addSurfels, moveEntries } from './local-map';
export { findPlanes } from './planes';
export { compareSurfels, drawRanges } from './range-image';
export { descend, pairSurfels, resistMotion, weighSurfels } from './registration';
