// Which runs make up a campaign. A run is { scene, sensors, seed, seconds }, and its id spells that out.
import { createHash } from 'node:crypto';
import { LIDAR_PRESETS } from '../../dist/sim/lidar-presets.js';
import { SCENES } from './hazards.js';

export const FULL_SCANS = 1_000_000;

/** `share` is of a campaign's scans, and `seconds` is the usual length of a run. */
export const SENSORS = {
  'wheels-imu': { lidar: 'rplidar-a2', imu: true, odometry: true, share: 0.27, seconds: 160 },
  wheels: { lidar: 'rplidar-a2', imu: false, odometry: true, share: 0.27, seconds: 160 },
  'lidar-only': { lidar: 'rplidar-a2', imu: false, odometry: false, share: 0.19, seconds: 110 },
  hokuyo: { lidar: 'hokuyo-utm30', imu: true, odometry: true, share: 0.24, seconds: 35 },
  vlp16: { lidar: 'vlp16', imu: true, odometry: true, share: 0.03, seconds: 40 },
};

/** Long enough for a cold start and one kidnapping. */
const SHORTEST_RUN_SECONDS = 15;
/** `parked` has one long run more: up to an hour, and up to this share of a scene's scans. */
const LONG_PARK = { sensors: 'wheels-imu', seconds: 3600, share: 0.6 };

const specOf = (sensors) => LIDAR_PRESETS[SENSORS[sensors].lidar];
const shareOf = (sensorSets) => sensorSets.reduce((sum, name) => sum + SENSORS[name].share, 0);
export const isPlanar = (sensors) => specOf(sensors).elevations.count === 1;
export const scansOf = ({ sensors, seconds }) => seconds * specOf(sensors).rateHz;

export const idOf = ({ scene, sensors, seed, seconds }) => `${scene}/${sensors}/${seed}/${seconds}s`;

/** The length may be left out. */
export function runOf(id) {
  const [, scene, sensors, seed, seconds] = /^([^/]+)\/([^/]+)\/(\d+)(?:\/([1-9]\d*)s)?$/.exec(id) ?? [];
  if (!Object.hasOwn(SCENES, scene) || !Object.hasOwn(SENSORS, sensors)) {
    throw new Error(`"${id}" is no run. An id is SCENE/SENSORS/SEED/SECONDSs, such as twins/wheels/7/160s.`);
  }
  return { scene, sensors, seed: Number(seed), seconds: Number(seconds ?? SENSORS[sensors].seconds) };
}

/** Without `scans`, these are the runs that the scenes and sensor sets have in a full campaign of that seed. */
export function planCampaign({ seed, scans, scenes, sensorSets }) {
  const scansPerScene = scans ? scans / scenes.length / shareOf(sensorSets) : FULL_SCANS / Object.keys(SCENES).length;
  const runs = [];
  const add = (scene, sensors, seconds, number) => {
    const hash = createHash('sha256').update([seed, scene, sensors, number].join()).digest();
    runs.push({ scene, sensors, seed: hash.readUInt32BE(), seconds: Math.ceil(seconds) });
  };
  for (const sensors of sensorSets) {
    const { share, seconds: usualSeconds } = SENSORS[sensors];
    const seconds = (share * scansPerScene) / specOf(sensors).rateHz;
    const count = Math.ceil(seconds / usualSeconds);
    // With too little time for every scene, they take turns. The first sensor set still visits each.
    const visits = sensors === sensorSets[0] ? scenes.length : (scenes.length * seconds) / SHORTEST_RUN_SECONDS;
    scenes.forEach((scene, i) => {
      if ((i + seed) % scenes.length >= visits) return;
      for (let n = 0; n < count; n++) add(scene, sensors, Math.max(SHORTEST_RUN_SECONDS, seconds / count), n);
    });
  }
  if (scenes.includes('parked') && sensorSets.includes(LONG_PARK.sensors)) {
    const { sensors, share } = LONG_PARK;
    const seconds = (share * scansPerScene) / specOf(sensors).rateHz;
    const usualSeconds = SENSORS[sensors].seconds;
    if (seconds > usualSeconds) add('parked', sensors, Math.min(seconds, usualSeconds + LONG_PARK.seconds), 'long');
  }
  return runs;
}
