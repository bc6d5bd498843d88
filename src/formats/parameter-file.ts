// ROS 2 parameter files: sections named by node or wildcard, each with its values under `ros__parameters`.
import { InputError } from '../errors.js';
import { parseYaml, readText } from './files.js';
import { MAX_YAML_BYTES } from './limits.js';

export type Parameters = Record<string, unknown>;

export interface ParameterSection {
  /** An absolute node name, in which `*` stands for one part and `**` for any number. */
  readonly pattern: string;
  /** By dotted name. */
  readonly values: Parameters;
}

const VALUES_KEY = 'ros__parameters';

const isMapping = (value: unknown): value is Parameters =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** As ROS reads it: a repeated key keeps its last value, and the Python tags that launch writes don't matter. */
export const parseParameterYaml = (text: string, source: string): unknown =>
  parseYaml(text, source, { uniqueKeys: false, merge: true });

function dotted(mapping: Parameters, prefix = ''): [string, unknown][] {
  return Object.entries(mapping).flatMap(([key, value]) =>
    isMapping(value) ? dotted(value, `${prefix}${key}.`) : [[prefix + key, value] as [string, unknown]],
  );
}

export async function readParameterSections(path: string): Promise<ParameterSection[]> {
  const sectionsUnder = (pattern: string, mapping: Parameters): ParameterSection[] =>
    Object.entries(mapping).flatMap(([key, value]) => {
      if (key === VALUES_KEY && pattern !== '' && (isMapping(value) || value === null)) {
        return [{ pattern, values: Object.fromEntries(dotted(value ?? {})) }];
      }
      if (key !== VALUES_KEY && isMapping(value)) return sectionsUnder(`${pattern}/${key}`, value);
      throw new InputError(`${path}: "${key}" must stand under a node name (or /**) and then "${VALUES_KEY}:"`);
    });
  const document = parseParameterYaml(await readText(path, MAX_YAML_BYTES), path) ?? {};
  if (!isMapping(document)) throw new InputError(`${path}: is not a ROS 2 parameter file`);
  return sectionsUnder('', document);
}

export function namesNode(pattern: string, nodeName: string): boolean {
  const matches = ([wanted, ...rest]: (string | undefined)[], parts: string[]): boolean => {
    if (wanted === undefined) return parts.length === 0;
    if (wanted === '**') return matches(rest, parts) || (parts.length > 0 && matches(['**', ...rest], parts.slice(1)));
    return parts.length > 0 && (wanted === '*' || wanted === parts[0]) && matches(rest, parts.slice(1));
  };
  const partsOf = (name: string): string[] => name.split('/').filter(Boolean);
  return matches(partsOf(pattern), partsOf(nodeName));
}

/** The values for a node of any of these names. Later sections win. Undefined where no section names it. */
export function parametersFor(sections: ParameterSection[], ...nodeNames: string[]): Parameters | undefined {
  const own = sections.filter(({ pattern }) => nodeNames.some((name) => namesNode(pattern, name)));
  return own.length > 0 ? Object.fromEntries(own.flatMap(({ values }) => Object.entries(values))) : undefined;
}

export const noSectionMessage = (path: string, nodeName: string): string =>
  `${path}: no section applies to the node ${nodeName}; name one "${nodeName}:" or "/**:"`;

export async function readParameterFile(path: string, ...nodeNames: string[]): Promise<Parameters> {
  const values = parametersFor(await readParameterSections(path), ...nodeNames);
  if (!values) throw new InputError(noSectionMessage(path, nodeNames[0]));
  return values;
}
