import { fromPoseMessage } from '../../dist/formats/conversions.js';

export const fromTransformMessage = ({ translation, rotation }) =>
  fromPoseMessage({ position: translation, orientation: rotation });
