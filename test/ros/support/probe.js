import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

/** The Python that ROS was built for, which need not be the first on PATH. */
export function rosPython() {
  const ros2 = execFileSync('sh', ['-c', 'command -v ros2'], { encoding: 'utf8' }).trim();
  return /^#!\s*(.*)/.exec(readFileSync(ros2, 'utf8'))[1].split(' ');
}

/** Drives probe.py. QoS is reliable and volatile unless the options say `bestEffort` or `latched`. */
export class Probe {
  heard = {};

  static async start(sandbox) {
    const script = fileURLToPath(new URL('probe.py', import.meta.url));
    const job = sandbox.start([...rosPython(), script], { keepStdout: false });
    await job.says(/probe is ready/);
    return new Probe(job.child);
  }

  constructor({ stdin, stdout }) {
    this.order = (order) => stdin.write(`${JSON.stringify(order)}\n`);
    createInterface(stdout).on('line', (line) => {
      // The last line is cut short when the probe is killed.
      if (!line.endsWith('}') || stdout.readableEnded) return;
      const message = JSON.parse(line);
      this.heard[message.topic].push(message);
    });
  }

  /** A list that grows. Each message also has `sent`, in wall seconds. Arrays and text are cut at `truncate`. */
  listen(topic, type, options) {
    this.order({ action: 'listen', topic, type, ...options });
    return (this.heard[topic] = []);
  }

  /** Returns a function that publishes. */
  advertise(topic, type, options) {
    this.order({ action: 'advertise', topic, type, ...options });
    return (fields) => this.order({ action: 'publish', topic, fields });
  }

  /** Passes a topic that it listens to on to one that it advertised, with `fields` replaced. No `to` stops it. */
  relay(topic, to, fields) {
    this.order({ action: 'relay', topic, to, fields });
  }
}
