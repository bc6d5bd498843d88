import { DOMParser, type Document, type Element } from '@xmldom/xmldom';
import { InputError, messageOf } from '../../errors.js';
import { readText } from '../files.js';
import { parseDecimal } from '../numbers.js';

/** Takes what Gazebo's parser takes: `--` in a comment, a comment before the declaration, undeclared prefixes. */
export async function readXmlDocument(path: string): Promise<Document> {
  const text = (await readText(path)).replace(/<!--[^]*?-->|<\?xml[^>]*>/g, (ignored) => ignored.replace(/[^\n]/g, ''));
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

  static async read(path: string): Promise<Tag> {
    const root = (await readXmlDocument(path)).documentElement as Element;
    try {
      return new Tag(path, root);
    } catch {
      throw new InputError(`${path}: its elements are nested too deeply`);
    }
  }

  get text(): string {
    return this.element.textContent?.trim() ?? '';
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

  numbers(count: number): number[] {
    const values = this.text.split(/\s+/).map((word) => parseDecimal(word) ?? NaN);
    if (values.length === count && values.every(Number.isFinite)) return values;
    throw this.error(`must be ${count === 1 ? 'a number' : `${count} numbers`}, not "${this.text}"`);
  }

  numberAt(path: string, fallback: number): number {
    const tag = this.find(path);
    return tag?.text ? tag.numbers(1)[0] : fallback;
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
