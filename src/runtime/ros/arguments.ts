// Parameters on a ROS 2 command line. scanlock reads them itself: rclnodejs loses those of a namespaced node, lets a
// file beat a later override, and crashes on a list of integers.
import { InputError } from '../../errors.js';
import {
  noSectionMessage,
  parametersFor,
  parseParameterYaml,
  readParameterSections,
  type Parameters,
  type ParameterSection,
} from '../../formats/parameter-file.js';
import type { Log } from '../../log.js';

interface ParameterSource {
  readonly file?: string;
  readonly sections: ParameterSection[];
}

export interface RosArguments {
  /** Remappings, log levels and the rest. */
  readonly forRcl: string[];
  /** In the order given. */
  readonly sources: ParameterSource[];
}

/** `name:=value`, or `node:name:=value`. */
function sourceOfRule(rule: string): ParameterSource {
  const parts = /^(?:([^:]+):)?([^:=]+):=(.*)$/s.exec(rule);
  if (!parts) throw new InputError(`-p ${rule}: write a parameter as name:=value`);
  const [, node = '/**', name, text] = parts;
  // A shell turns name:="" into name:=
  const value = text === '' ? '' : parseParameterYaml(text, `-p ${name}`);
  return { sections: [{ pattern: node, values: { [name]: value } }] };
}

export async function readRosArguments(argv: readonly string[]): Promise<RosArguments> {
  const forRcl: string[] = [];
  const sources: ParameterSource[] = [];
  let insideRosArgs = false;
  for (let i = 0; i < argv.length; i++) {
    const word = argv[i];
    if (word === '--ros-args' || word === '--') insideRosArgs = word === '--ros-args';
    else if (!insideRosArgs) throw new InputError(`unexpected argument ${word}: write --ros-args -p name:=value`);

    if (!['-p', '--param', '--params-file'].includes(word)) {
      forRcl.push(word);
      continue;
    }
    const operand = argv.at(++i);
    if (operand === undefined) throw new InputError(`${word} needs a value after it`);
    const isFile = word === '--params-file';
    sources.push(isFile ? { file: operand, sections: await readParameterSections(operand) } : sourceOfRule(operand));
  }
  return { forRcl, sources };
}

/** The values for this node, of which the last given wins. */
export function overridesFor({ sources }: RosArguments, nodeName: string, log: Log): Parameters {
  const overrides: Parameters = {};
  for (const { file, sections } of sources) {
    const values = parametersFor(sections, nodeName);
    if (!values && file) log.warn(noSectionMessage(file, nodeName));
    Object.assign(overrides, values);
  }
  return overrides;
}
