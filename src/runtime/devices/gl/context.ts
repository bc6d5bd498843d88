import { InputError, messageOf } from '../../../errors.js';
import { require } from '../../../formats/commonjs.js';
import { startXvfb, type Xvfb } from './xvfb.js';

export interface GlContext {
  readonly gl: WebGLRenderingContext;
  /** The driver's name for itself. */
  readonly renderer: string;
  close(): Promise<void>;
}

/** headless-gl's WebGL wrapper hides the driver's name, and keeps its display until exit. Its addon does neither. */
interface HeadlessGl {
  create(this: void, width: number, height: number): WebGLRenderingContext | null;
  NativeWebGL: { cleanup(): void };
  NativeWebGLRenderingContext: { prototype: { getParameter(this: unknown, name: number): string } };
}

function loadHeadlessGl(): HeadlessGl {
  try {
    return {
      create: require('gl') as HeadlessGl['create'],
      ...(require('gl/src/javascript/native-gl.js') as Omit<HeadlessGl, 'create'>),
    };
  } catch (error) {
    const cause = messageOf(error)
      .split('\n')[0]
      .replace(/\. Tried:$/, '');
    throw new InputError(
      `the optional package gl is not installed or not built (${cause}); in a clone, run node scripts/setup.js --gl`,
    );
  }
}

// The addon has one display for all its contexts, so they open and close in turn.
let openContexts = 0;
let xvfb: Xvfb | undefined;
let queue: Promise<unknown> = Promise.resolve();

function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = queue.then(work);
  queue = result.catch(() => undefined);
  return result;
}

/** On the user's display or, on Linux where that gives no GL, on an Xvfb that lasts until the last context closes. */
export function openGlContext(): Promise<GlContext> {
  return inTurn(async () => {
    const headless = loadHeadlessGl();
    const onLinux = process.platform === 'linux';
    let gl = !onLinux || process.env.DISPLAY || openContexts > 0 ? headless.create(1, 1) : null;
    if (!gl && onLinux && openContexts === 0) {
      xvfb = await startXvfb();
      gl = onDisplay(xvfb.display, () => headless.create(1, 1));
    }
    if (!gl) {
      await releaseDisplay(headless);
      throw new InputError(
        `GL gave no context${onLinux ? ": it needs a driver, such as Debian's libgl1-mesa-dri" : ''}`,
      );
    }
    openContexts++;
    const { _ctx: native } = gl.createBuffer() as { _ctx: { destroy(): void } };
    let closed: Promise<void> | undefined;
    return {
      gl,
      renderer: headless.NativeWebGLRenderingContext.prototype.getParameter
        .call(native, gl.RENDERER)
        .replace(/^ANGLE \((.*)\)$/, '$1'),
      close: () =>
        (closed ??= inTurn(() => {
          native.destroy();
          openContexts--;
          return releaseDisplay(headless);
        })),
    };
  });
}

async function releaseDisplay(headless: HeadlessGl): Promise<void> {
  if (openContexts > 0) return;
  headless.NativeWebGL.cleanup();
  await xvfb?.stop();
  xvfb = undefined;
}

function onDisplay<Result>(display: string, work: () => Result): Result {
  const before = process.env.DISPLAY;
  process.env.DISPLAY = display;
  try {
    return work();
  } finally {
    if (before === undefined) delete process.env.DISPLAY;
    else process.env.DISPLAY = before;
  }
}
