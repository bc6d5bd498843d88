// One run of the trust benchmark: a cold start, then a kidnapping now and then.
import { metresBetween, radiansBetween, toPlanar } from '../../dist/geometry/pose.js';
import { Random } from '../../dist/geometry/random.js';
import { Localizer } from '../../dist/localizer/localizer.js';
import { openMatcher, prepareMap } from '../../dist/matching/prepared-map.js';
import { sweepPoints } from '../../dist/sim/lidar.js';
import { timed } from '../support.js';
import { SCENES } from './hazards.js';
import { LateExecutor } from './late-executor.js';
import { runOf, SENSORS } from './trust-plan.js';
import { stage } from './trust-stage.js';

/** A kidnapping comes about this often, where the run is long enough for two. */
const KIDNAP_SECONDS = 45;
/** None comes this near a run's end, so that each has time to be recovered from. */
const LAST_SECONDS = 5;

function rowOf({ stamp, worldFromBase }, { state, confidence, motion }) {
  const row = { stamp, state, confidence, worldFromBase };
  if (!motion) return row;
  const { mapFromBase, covariance } = motion;
  const [metresOff, radiansOff] = [metresBetween, radiansBetween].map((off) => off(mapFromBase, worldFromBase));
  return { ...row, mapFromBase, covariance: covariance.slice(), metresOff, radiansOff };
}

function describePlace(worldFromBase) {
  const { x, y, yaw } = toPlanar(worldFromBase);
  return `x ${x.toFixed(2)}, y ${y.toFixed(2)}, yaw ${yaw.toFixed(2)}`;
}

/**
 * Makes the run that an id names. `onScan(row, localizer)` follows each scan, and `onEvent` gets the localizer's
 * events and the kidnappings. Returns the CPU time spent, and a row for each scan, silent ones included:
 *   stamp, state, confidence, silent, worldFromBase (the truth, in the map's frame), kidnaps, secondsSincePutDown
 *   mapFromBase, covariance, metresOff, radiansOff, where a pose was given
 */
export async function trustRun(id, { onScan, onEvent } = {}) {
  const startedCpu = process.cpuUsage();
  const { scene: name, sensors, seed, seconds } = runOf(id);
  const { lidar, imu, odometry } = SENSORS[sensors];
  const scene = SCENES[name].build(new Random(seed), seconds);
  const { simulation, planar, map, destinationFrom } = stage(scene, { lidar, seed });
  const { baseFromSensor } = simulation;
  const prepared = await prepareMap(map);
  const executor = new LateExecutor(await openMatcher(prepared));
  const localizer = new Localizer({ map: { matcher: await openMatcher(prepared), executor }, onEvent });

  // The IMU and the wheels wait for their scan, so that the clock is read once for all of them.
  const samples = [];
  const localize = (stamp, sweep) => {
    for (const sample of samples.splice(0)) {
      if (sample.kind === 'imu') localizer.addImu(sample);
      else localizer.addOdometry(sample);
    }
    executor.advanceTo(stamp + 1 / simulation.lidar.spec.rateHz);
    return sweep ? localizer.addSweep(sweep) : localizer.estimateAt(stamp);
  };

  const rows = [];
  const kidnapSeconds = Math.min(KIDNAP_SECONDS, 0.6 * seconds);
  let [putDownAt, nextKidnapAt, kidnaps, kidnapped, localizingMs] = [0, kidnapSeconds, 0, false, 0];
  for (const reading of simulation.until(seconds)) {
    const { kind, stamp, worldFromBase } = reading;
    const silent = scene.isSilent?.(kind, stamp) ?? false;
    if (!silent && ((kind === 'imu' && imu) || (kind === 'odometry' && odometry))) samples.push(reading);
    if (kind !== 'sweep') continue;

    if (kidnapped) {
      [putDownAt, kidnaps, kidnapped] = [stamp, kidnaps + 1, false];
      onEvent?.({ stamp, kind: 'KIDNAPPED', message: `To ${describePlace(worldFromBase)}.` });
    }
    const sweep = silent ? undefined : { stamp, ...sweepPoints(reading.cast()), baseFromSensor, planar };
    const { result: estimate, cpuMs } = timed(() => localize(stamp, sweep));
    localizingMs += cpuMs;
    rows.push({ ...rowOf(reading, estimate), silent, kidnaps, secondsSincePutDown: stamp - putDownAt });
    onScan?.(rows.at(-1), localizer);

    if (stamp < nextKidnapAt || stamp > seconds - LAST_SECONDS || scene.isParked?.(stamp)) continue;
    if (scene.mayKidnap?.(stamp, worldFromBase.position[0]) === false) continue;
    const destination = destinationFrom(worldFromBase);
    if (destination) simulation.teleport(destination);
    kidnapped = destination !== undefined;
    nextKidnapAt = stamp + (kidnapped ? kidnapSeconds : 1);
  }
  const { user, system } = process.cpuUsage(startedCpu);
  const [localizerMs, simulationMs] = [localizingMs - executor.totals.searchMs, (user + system) / 1000 - localizingMs];
  return { rows, costs: { ...executor.totals, localizerMs, simulationMs } };
}
