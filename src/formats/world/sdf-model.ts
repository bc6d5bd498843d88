// Reads a world or model, and all that it includes, into a tree. Each included file is read once.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Log } from '../../log.js';
import type { Resources } from './resources.js';
import { type Frame, Scope } from './sdf-frames.js';
import { isTrue, Tag } from './xml.js';

const MAX_INCLUDE_DEPTH = 32;
const MAX_PARTS = 1_000_000;

export interface Named extends Frame {
  readonly name: string;
}

/** A <world>, <model> or <actor>. */
export interface Model {
  readonly tag: Tag;
  readonly scope: Scope;
  readonly links: readonly Named[];
  readonly nested: readonly (Named & { readonly model: Model })[];
  /** Its models, links and visuals, with every include expanded. */
  readonly parts: number;
  readonly includeDepth: number;
}

export const nameOf = (tag: Tag): string => tag.attribute('name') ?? tag.name;

const isStandard = (uri: Tag, name: RegExp): boolean =>
  name.test(/^(?:model:\/\/|https?:.*\/models\/)([^/]*)/.exec(uri.text)?.[1] ?? '');

export class ModelReader {
  private readonly files = new Map<string, Model | undefined>();
  private readonly skipped = new Set<string>();

  constructor(
    private readonly resources: Resources,
    private readonly log: Log,
  ) {}

  /** `chain` is the files that led here, the present one last. */
  async read(
    tag: Tag,
    chain: readonly string[] = [existsSync(tag.file) ? realpathSync(tag.file) : tag.file],
  ): Promise<Model> {
    const scope = new Scope((message) => this.warnOnce(message));
    const links: Named[] = [];
    const nested: Model['nested'][number][] = [];
    let parts = 1;
    let includeDepth = 0;
    for (const child of [...tag.children, ...(tag.find('state/insertions')?.children ?? [])]) {
      const frame = { name: nameOf(child), tag: child, pose: child.find('pose') };
      if (child.name === 'link') {
        links.push(scope.add(frame.name, frame));
        parts += 1 + child.all('visual', 'sensor').length;
      } else if (child.name === 'frame') {
        scope.add(frame.name, { ...frame, parent: child.attribute('attached_to') });
      } else if (child.name === 'joint') {
        scope.add(frame.name, { ...frame, parent: child.find('child')?.text });
      } else if (child.name === 'population' || child.name === 'road') {
        this.log.warn(child.describe('is not supported and was skipped'));
      } else if (['model', 'actor', 'include'].includes(child.name)) {
        const included = child.name === 'include';
        const model = await (included ? this.include(child, chain) : this.read(child, chain));
        if (!model) continue;
        const name = (included && child.find('name')?.text) || nameOf(model.tag);
        const placement = child.find('placement_frame')?.text ?? model.tag.attribute('placement_frame');
        nested.push(
          scope.add(name, {
            name,
            model,
            tag: child,
            pose: frame.pose ?? model.tag.find('pose'),
            inner: model.scope,
            placement: placement ? { name: placement, tag: child } : undefined,
            merged: isTrue(child.attribute('merge')),
          }),
        );
        parts += model.parts;
        includeDepth = Math.max(includeDepth, model.includeDepth + Number(included));
      }
      if (parts > MAX_PARTS)
        throw child.error(`takes the world past the limit of ${MAX_PARTS} models, links and visuals`);
      if (includeDepth > MAX_INCLUDE_DEPTH) throw tooDeep(child);
    }
    const has = (name: string): boolean => links.some((link) => link.tag.find(name));
    if (has('collision') && !has('visual') && nested.length === 0)
      this.log.warn(tag.describe('is left out: it has a <collision>, but no <visual> for a LiDAR to see'));
    return { tag, scope, links, nested, parts, includeDepth };
  }

  private warnOnce(message: string): void {
    if (!this.skipped.has(message)) this.log.warn(message);
    this.skipped.add(message);
  }

  private async include(include: Tag, chain: readonly string[]): Promise<Model | undefined> {
    const uri = include.need('uri');
    let path = await this.resources.findModel(uri);
    if (!path && isStandard(uri, /^ground([_ ]|%20)plane$/i)) path = join(import.meta.dirname, 'ground-plane.sdf');
    if (!path) {
      if (!isStandard(uri, /^sun$/i) && !this.skipped.has(uri.text)) {
        this.log.warn(include.describe(`was skipped: ${uri.text} is not on this machine (see GZ_SIM_RESOURCE_PATH)`));
      }
      this.skipped.add(uri.text);
      return undefined;
    }
    const identity = realpathSync(path);
    if (chain.includes(identity)) {
      const cycle = [...chain.slice(chain.indexOf(identity)), identity];
      throw include.error(
        `is cyclic: ${cycle.map((file) => join(basename(dirname(file)), basename(file))).join(' -> ')}`,
      );
    }
    if (chain.length > MAX_INCLUDE_DEPTH) throw tooDeep(include);
    const changes = include.find('experimental:params');
    if (changes) this.log.warn(changes.describe('is not supported: the model is as its own file has it'));
    if (!this.files.has(identity)) {
      const root = await Tag.read(path);
      const [content] = root.all('model', 'actor', 'world');
      if (!content && !root.find('light')) this.log.warn(include.describe(`was skipped: ${path} holds no SDF model`));
      this.files.set(identity, content && (await this.read(content, [...chain, identity])));
    }
    return this.files.get(identity);
  }
}

const tooDeep = (include: Tag): Error => include.error(`nests includes past the limit of ${MAX_INCLUDE_DEPTH} deep`);
