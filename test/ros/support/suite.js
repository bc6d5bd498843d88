import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeUnless } from '../../support/environment.js';
import { Probe } from './probe.js';
import { Sandbox } from './sandbox.js';
import { rosObstacle, workspace } from './workspace.js';

export const BUILD_TIMEOUT_MS = 30 * 60_000;

/** A suite whose every test has a new `ros.sandbox`, with a `ros.probe` in it. */
export function describeWithRos(title, { packages, unless }, body) {
  describeUnless(rosObstacle(packages) || unless, title, function () {
    this.timeout(10 * 60_000);
    const ros = {
      /** Writes a parameter file for all nodes, and returns its path. */
      parameterFile(name, values) {
        const path = join(ros.sandbox.folder, name);
        writeFileSync(path, JSON.stringify({ '/**': { ros__parameters: values } }));
        return path;
      },
    };
    before(function () {
      this.timeout(BUILD_TIMEOUT_MS);
      ros.maps = join(workspace().prefix, 'share/scanlock/maps');
    });
    beforeEach(async () => {
      ros.sandbox = await Sandbox.open(workspace().env);
      ros.probe = await Probe.start(ros.sandbox);
    });
    afterEach(async function () {
      if (this.currentTest.state === 'failed') console.log(ros.sandbox.transcript());
      await ros.sandbox.close();
    });
    body(ros);
  });
}

/** Shows a measurement above the test's title. */
export const note = (text) => console.log(`      ${text}`);
export const centimetres = (metres) => `${(metres * 100).toFixed(1)} cm`;
