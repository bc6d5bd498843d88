import { DOMParser, type Document, type Element, XMLSerializer } from '@xmldom/xmldom';
import { InputError, messageOf } from '../../errors.js';
import { readText } from '../files.js';
import { parseDecimal } from '../numbers.js';
import { expandXacro, usesXacro } from './xacro.js';

const withoutComments = (xml: string): string =>
  xml.replace(/<!--[^]*?-->|<\?xml[^>]*>/g, (ignored) => ignored.replace(/[^\n]/g, ''));

export const readXmlDocument = async (path: string): Promise<Document> => parseXml(await readText(path), path);

/** Takes what Gazebo's parser takes: `--` in a comment, a comment before the declaration, undeclared prefixes. */
function parseXml(xml: string, path: string): Document {
  const text = withoutComments(xml);
  const prefixes = Array.from(text.matchAll(/[<\s]([a-z][\w-]{0,31}):[a-z]/gi), ([, prefix]) => prefix);
  const xmlns = Object.fromEntries(prefixes.filter((name) => !name.startsWith('xml')).map((name) => [name, name]));
  try {
    return new DOMParser({ xmlns, onError: () => undefined }).parseFromString(text, 'text/xml');
  } catch (error) {
    const line = (error as { locator?: { lineNumber?: number } }).locator?.lineNumber;
    throw new InputError(`${path}${line ? `:${line}` : ''}: not valid XML: ${oneLine(messageOf(error))}`);
  }
}

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').slice(0, 600);

/** An element that knows its file, so that every complaint about it says where it is. */
export class Tag {
  readonly name: string;
  readonly children: readonly Tag[];

  constructor(
    readonly file: string,
    private readonly element: Element,
  ) {
    this.name = element.tagName;
    this.children = Array.from(element.childNodes)
      .filter((node) => node.nodeType === node.ELEMENT_NODE)
      .map((node) => new Tag(file, node as Element));
  }

  static async read(path: string, xacroArgs: readonly string[] = []): Promise<Tag> {
    const xml = await readText(path);
    return usesXacro(withoutComments(xml))
      ? Tag.parse(await expandXacro(path, xacroArgs), `${path} (expanded)`)
      : Tag.parse(xml, path);
  }

  /** For text that is no file. `source` names it in messages. */
  static parsePlain(xml: string, source: string): Tag {
    if (usesXacro(withoutComments(xml)))
      throw new InputError(`${source}: holds xacro; expand it first, or give its file`);
    return Tag.parse(xml, source);
  }

  private static parse(xml: string, path: string): Tag {
    const root = parseXml(xml, path).documentElement as Element;
    try {
      return new Tag(path, root);
    } catch {
      throw new InputError(`${path}: its elements are nested too deeply`);
    }
  }

  get text(): string {
    return this.element.textContent?.trim() ?? '';
  }

  get xml(): string {
    return new XMLSerializer().serializeToString(this.element);
  }

  /** An empty attribute counts as absent, as in SDF. */
  attribute(name: string): string | undefined {
    return this.element.getAttribute(name)?.trim() || undefined;
  }

  all(...names: string[]): Tag[] {
    return this.children.filter((child) => names.includes(child.name));
  }

  /** Follows a path of names, such as `range/min`. */
  find(path: string): Tag | undefined {
    return path.split('/').reduce<Tag | undefined>((tag, name) => tag?.all(name)[0], this);
  }

  need(path: string): Tag {
    const tag = this.find(path);
    if (!tag) throw this.error(`has no <${path.replaceAll('/', '><')}>`);
    return tag;
  }

  /** Those of its text, or of an attribute. */
  numbers(count: number, attribute?: string): number[] {
    const text = attribute ? (this.attribute(attribute) ?? '') : this.text;
    const values = text.split(/\s+/).map((word) => parseDecimal(word) ?? NaN);
    if (values.length === count && values.every(Number.isFinite)) return values;
    const expected = count === 1 ? 'a number' : `${count} numbers`;
    throw this.error(`${attribute ? `${attribute} ` : ''}must be ${expected}, not "${text}"`);
  }

  numberAt(path: string, fallback: number): number {
    const tag = this.find(path);
    return tag?.text ? tag.numbers(1)[0] : fallback;
  }

  /** A 32-bit mask, in decimal or hexadecimal. */
  bitsAt(path: string): number | undefined {
    const tag = this.find(path);
    if (!tag?.text) return undefined;
    const bits = Number(tag.text);
    if (Number.isInteger(bits) && bits >= -(2 ** 31) && bits < 2 ** 32) return bits >>> 0;
    throw tag.error(`must be a whole number of 32 bits, not "${tag.text}"`);
  }

  describe(what: string): string {
    const name = this.attribute('name');
    return `${this.file}:${this.element.lineNumber}: ${oneLine(`<${this.name}${name ? ` name="${name}"` : ''}> ${what}`)}`;
  }

  error(what: string): InputError {
    return new InputError(this.describe(what));
  }
}

export const isTrue = (text: string | undefined): boolean => /^(true|1)$/i.test(text ?? '');
