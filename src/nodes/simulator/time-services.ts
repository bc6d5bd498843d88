// The services of simulation_interfaces that pause, step and reset.
import { type Bus, type Handle } from '../bus.js';
import { type Controls, resetAll } from './controls.js';
import { Refusal, RESULT, withResult } from './standard-result.js';

const [STOPPED, PLAYING, PAUSED] = [0, 1, 2];
const ALREADY_IN_TARGET_STATE = 101;
const SCOPE = { default: 0, time: 1, state: 2, spawned: 4, all: 255 };

/** The constants of simulation_interfaces/msg/SimulatorFeatures. */
const FEATURES = {
  always: {
    spawn: 0,
    delete: 1,
    spawnFromString: 9,
    getEntityState: 10,
    setEntityState: 11,
    reset: 20,
    resetState: 22,
    resetSpawned: 23,
    getState: 24,
  },
  onOwnClock: { resetTime: 21, setState: 25, pause: 26, stepOnce: 31, stepMany: 32 },
};

export function offerTimeServices(bus: Bus, controls: Controls): Handle[] {
  const { clock } = controls;
  let stoppedAt: number | undefined;
  const present = (): number => (!clock.paused ? PLAYING : stoppedAt === clock.stampOf() ? STOPPED : PAUSED);

  function setState(state: number): void {
    if (state === present()) throw new Refusal(ALREADY_IN_TARGET_STATE, 'it is in that state already');
    if (state > PAUSED) throw new Refusal(RESULT.unsupported, 'the state must be stopped, playing or paused');
    clock.setPaused(state !== PLAYING);
    if (state === STOPPED) resetAll(controls);
    stoppedAt = state === STOPPED ? clock.stampOf() : undefined;
  }

  function reset(scope: number): void {
    if (scope === SCOPE.default || scope === SCOPE.all) return resetAll(controls);
    const has = (bit: number): boolean => (scope & bit) !== 0;
    if (has(~(SCOPE.time | SCOPE.state | SCOPE.spawned))) throw new Refusal(RESULT.unsupported, `no scope is ${scope}`);
    controls.reset({ time: has(SCOPE.time), state: has(SCOPE.state), spawned: has(SCOPE.spawned) });
  }

  return [
    bus.service('get_simulator_features', 'simulation_interfaces/srv/GetSimulatorFeatures', () => ({
      features: {
        features: Object.values({ ...FEATURES.always, ...(clock.isOwn && FEATURES.onOwnClock) }),
        spawn_formats: ['sdf', 'urdf'],
        custom_info: 'scanlock',
      },
    })),
    bus.service(
      'get_simulation_state',
      'simulation_interfaces/srv/GetSimulationState',
      withResult(() => ({ state: { state: present() } })),
    ),
    bus.service(
      'set_simulation_state',
      'simulation_interfaces/srv/SetSimulationState',
      withResult(({ state }) => setState(state.state)),
    ),
    bus.service(
      'step_simulation',
      'simulation_interfaces/srv/StepSimulation',
      withResult(({ steps }) => clock.step(Number(steps))),
    ),
    bus.service(
      'reset_simulation',
      'simulation_interfaces/srv/ResetSimulation',
      withResult(({ scope }) => reset(scope)),
    ),
  ];
}
