import { InputError } from '../../errors.js';

export const ROW_RECORDS = 1024;

export interface Shaders {
  readonly vertex: string;
  readonly fragment: string;
}

/** A linked pair of shaders. Its attributes take their locations in the order given. */
export class Program {
  private readonly program: WebGLProgram;
  private readonly locations = new Map<string, WebGLUniformLocation | null>();

  constructor(
    private readonly gl: WebGLRenderingContext,
    { vertex, fragment }: Shaders,
    attributes: string[],
    defines: Record<string, string> = {},
  ) {
    const header = Object.entries(defines).map(([name, value]) => `#define ${name} ${value}\n`);
    this.program = gl.createProgram();
    for (const [type, source] of [
      [gl.VERTEX_SHADER, vertex],
      [gl.FRAGMENT_SHADER, fragment],
    ] as const) {
      const shader = gl.createShader(type) as WebGLShader;
      gl.shaderSource(shader, `${header.join('')}precision highp float;\nprecision highp sampler2D;\n${source}`);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`shader: ${gl.getShaderInfoLog(shader)}`);
      gl.attachShader(this.program, shader);
    }
    attributes.forEach((name, location) => gl.bindAttribLocation(this.program, location, name));
    gl.linkProgram(this.program);
    if (!gl.getProgramParameter(this.program, gl.LINK_STATUS))
      throw new Error(`shaders: ${gl.getProgramInfoLog(this.program)}`);
  }

  /** Each texture goes to the sampler of its name, and the reciprocal of its size to `<name>Step`. */
  use(textures: Record<string, FloatTexture> = {}): void {
    const { gl } = this;
    gl.useProgram(this.program);
    Object.entries(textures).forEach(([name, { texture, width, height }], unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.uniform1i(this.at(name), unit);
      gl.uniform2f(this.at(`${name}Step`), 1 / width, 1 / height);
    });
  }

  at(uniform: string): WebGLUniformLocation | null {
    if (!this.locations.has(uniform)) this.locations.set(uniform, this.gl.getUniformLocation(this.program, uniform));
    return this.locations.get(uniform) ?? null;
  }
}

/** Four floats a texel, never filtered. */
export class FloatTexture {
  readonly texture: WebGLTexture;
  width = 0;
  height = 0;

  constructor(protected readonly gl: WebGLRenderingContext) {
    this.texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
      gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
  }

  protected define(width: number, height: number, texels: Float32Array | null): void {
    const { gl } = this;
    const limit = gl.getParameter(gl.MAX_TEXTURE_SIZE) as number;
    if (Math.max(width, height) > limit) {
      throw new InputError(
        `this world and sensor need a ${width} x ${height} texture, and GL here allows ${limit}: use the ray caster`,
      );
    }
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.FLOAT, texels);
    [this.width, this.height] = [width, height];
  }
}

/** Records of a few texels each, for a shader to read by number. */
export class Table extends FloatTexture {
  private floats = new Float32Array(0);

  constructor(
    gl: WebGLRenderingContext,
    private readonly recordFloats: number,
  ) {
    super(gl);
  }

  upload(records: ArrayLike<number>): void {
    const rowFloats = ROW_RECORDS * this.recordFloats;
    const rows = Math.ceil(records.length / rowFloats) || 1;
    if (this.floats.length !== rows * rowFloats) this.floats = new Float32Array(rows * rowFloats);
    this.floats.set(records);
    this.define(rowFloats / 4, rows, this.floats);
  }
}

/** A texture to draw into, which grows as needed. */
export class Target extends FloatTexture {
  private readonly framebuffer: WebGLFramebuffer;
  private readonly depth?: WebGLRenderbuffer;

  constructor(gl: WebGLRenderingContext, { withDepth }: { withDepth: boolean }) {
    super(gl);
    this.framebuffer = gl.createFramebuffer();
    if (withDepth) this.depth = gl.createRenderbuffer();
  }

  bind(width: number, height: number): void {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.framebuffer);
    if (width <= this.width && height <= this.height) return;
    this.define(Math.max(width, this.width), Math.max(height, this.height), null);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.texture, 0);
    if (this.depth) {
      // In WebGL 1 only this format has 24 bits of depth.
      gl.bindRenderbuffer(gl.RENDERBUFFER, this.depth);
      gl.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_STENCIL, this.width, this.height);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_STENCIL_ATTACHMENT, gl.RENDERBUFFER, this.depth);
    }
    if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) !== gl.FRAMEBUFFER_COMPLETE) {
      throw new InputError('GL here cannot draw into float textures: use the ray caster');
    }
  }
}

export function staticBuffer(gl: WebGLRenderingContext, data: Float32Array | Uint8Array): WebGLBuffer {
  const buffer = gl.createBuffer();
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.bufferData(gl.ARRAY_BUFFER, data, gl.STATIC_DRAW);
  return buffer;
}
