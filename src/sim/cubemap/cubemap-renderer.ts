import { mat4, vec4 } from 'gl-matrix';
import { InputError } from '../../errors.js';
import { norm, scale, subtract, type Vec3 } from '../../geometry/pose.js';
import { RAY_FLOATS } from '../../kernels/rays.js';
import type { LidarSpec } from '../lidar-spec.js';
import { Scene } from '../scene.js';
import { type Hits, type SweepRays, type Tracer, writeRays } from '../tracer.js';
import type { World } from '../world.js';
import { type Plane, visibleRuns } from './culling.js';
import { Geometry } from './geometry.js';
import { Program, ROW_RECORDS, type Shaders, staticBuffer, Table, Target } from './gl-objects.js';
import {
  moverPlacements,
  moverTravelMetres,
  type Placement,
  PLACEMENT_FLOATS,
  placementRecord,
  stillPlacements,
} from './placements.js';
import { faceSizeFor, packTiles, planTiles, type Tile, TILE_FLOATS, tileRecord } from './tiles.js';

// A sweep is rendered from a new viewpoint whenever the sensor or a body has gone this far.
const SLICE_METRES = 0.01;
const MAX_SLICES = 16;
// One depth range cannot both start at the lens and tell far surfaces apart, so there are two, which overlap.
const DEPTH_RANGES = [
  { nearMetres: 0.0002, farMetres: 0.26, from: 0, to: 0.0625 },
  { nearMetres: 0.25, farMetres: Infinity, from: 0.0625, to: 1 },
];

export interface CubemapOptions {
  readonly gl: WebGLRenderingContext;
  readonly shaders: { readonly faces: Shaders; readonly lookup: Shaders };
  readonly world: World;
  readonly spec: LidarSpec;
}

/** Ranges from GL in two passes: the faces of a cube about the sensor, then each ray's lookup in them. */
export class CubemapRenderer implements Tracer {
  private readonly gl: WebGLRenderingContext;
  private readonly faceSize: number;
  private readonly scene: Scene;
  private readonly geometry: Geometry;
  private readonly still: Placement[];
  private readonly faces: Program;
  private readonly lookup: Program;
  private readonly atlas: Target;
  private readonly output: Target;
  private readonly tables: { rays: Table; tiles: Table; placements: Table };
  private readonly fullScreen: WebGLBuffer;
  private rays = new Float32Array(0);
  private pixels = new Float32Array(0);
  private hits: Hits = { ranges: new Float32Array(0), bodies: new Int32Array(0) };

  constructor({ gl, shaders, world, spec }: CubemapOptions) {
    if (!gl.getExtension('OES_texture_float'))
      throw new InputError('GL here has no float textures: use the ray caster');
    this.gl = gl;
    this.faceSize = faceSizeFor(spec);
    this.scene = new Scene(world);
    this.geometry = new Geometry(gl, this.scene);
    this.still = stillPlacements(this.scene, this.geometry);
    this.faces = new Program(gl, shaders.faces, ['corner', 'cornerDigits']);
    this.lookup = new Program(gl, shaders.lookup, ['corner'], {
      ROW_RECORDS: ROW_RECORDS.toFixed(1),
      PLACEMENTS: String(this.scene.instanced.length + this.scene.movers.length),
    });
    this.atlas = new Target(gl, { withDepth: true });
    this.output = new Target(gl, { withDepth: false });
    this.tables = {
      rays: new Table(gl, RAY_FLOATS),
      tiles: new Table(gl, TILE_FLOATS),
      placements: new Table(gl, PLACEMENT_FLOATS),
    };
    this.fullScreen = staticBuffer(gl, Float32Array.of(-1, -1, 3, -1, -1, 3));
  }

  trace(sweep: SweepRays): Hits {
    const count = sweep.directions.length / 3;
    if (count !== this.hits.ranges.length) this.resize(count);
    writeRays(sweep, this.scene.origin, this.rays);
    const slices = this.sliceCount(sweep);
    const tiles = planTiles(this.rays, sweep, slices, this.faceSize);
    const placements = this.renderFaces(tiles, sweep, slices);
    this.lookUpRays(tiles, placements);

    const { ranges, bodies } = this.hits;
    for (let ray = 0; ray < ranges.length; ray++) {
      const reached = this.pixels[ray * 4] < sweep.reachMetres;
      ranges[ray] = reached ? this.pixels[ray * 4] : Infinity;
      bodies[ray] = reached ? this.pixels[ray * 4 + 1] : -1;
    }
    return this.hits;
  }

  private resize(count: number): void {
    this.rays = new Float32Array(count * RAY_FLOATS);
    this.pixels = new Float32Array(Math.ceil(count / ROW_RECORDS) * ROW_RECORDS * 4);
    this.hits = { ranges: new Float32Array(count), bodies: new Int32Array(count) };
  }

  private sliceCount({ startSeconds, offsetSeconds }: SweepRays): number {
    const last = offsetSeconds.length - 1;
    const originOf = (column: number): Vec3 =>
      [...this.rays.subarray(column * RAY_FLOATS, column * RAY_FLOATS + 3)] as Vec3;
    const travelMetres =
      norm(subtract(originOf(last >> 1), originOf(0))) +
      norm(subtract(originOf(last), originOf(last >> 1))) +
      moverTravelMetres(this.scene, this.geometry, startSeconds, startSeconds + offsetSeconds[last]);
    return Math.min(Math.ceil(travelMetres / SLICE_METRES) || 1, MAX_SLICES, offsetSeconds.length);
  }

  /** Returns the placements that the texels name. */
  private renderFaces(
    tiles: Tile[],
    { startSeconds, offsetSeconds, reachMetres }: SweepRays,
    slices: number,
  ): Placement[] {
    const { gl } = this;
    const { width, height } = packTiles(tiles, this.faceSize);
    this.atlas.bind(width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    gl.enable(gl.DEPTH_TEST);
    gl.enableVertexAttribArray(0);
    gl.enableVertexAttribArray(1);
    this.geometry.bind();
    this.faces.use();

    const drawn: Placement[] = [];
    const halfSliceSeconds = offsetSeconds[offsetSeconds.length - 1] / slices / 2;
    let present = { seconds: NaN, placements: this.still };
    for (const tile of tiles) {
      const seconds = startSeconds + tile.offsetSeconds;
      if (seconds !== present.seconds) {
        present = {
          seconds,
          placements: [...this.still, ...moverPlacements(this.scene, this.geometry, seconds, halfSliceSeconds)],
        };
      }
      this.drawTile(tile, present.placements, reachMetres, drawn);
    }
    return drawn;
  }

  private drawTile(tile: Tile, placements: Placement[], reachMetres: number, drawn: Placement[]): void {
    const { gl, faces } = this;
    const [left, right, bottom, top] = [tile.left, tile.left + tile.width, tile.bottom, tile.bottom + tile.height].map(
      (texels) => (texels * 2) / this.faceSize,
    );
    gl.viewport(tile.atlasX, tile.atlasY, tile.width, tile.height);
    gl.uniform4f(
      faces.at('window'),
      2 / (right - left),
      2 / (top - bottom),
      (left + right) / (left - right),
      (bottom + top) / (bottom - top),
    );
    const viewFromScene = [0, 1, 2].flatMap((i) => [...tile.axes.map((axis) => axis[i]), 0]).concat(0, 0, 0, 1);
    mat4.translate(viewFromScene, viewFromScene, scale(tile.viewpoint, -1));
    const sides: Plane[] = [
      [1, 0, -left, 0],
      [-1, 0, right, 0],
      [0, 1, -bottom, 0],
      [0, -1, top, 0],
    ];

    const firstDrawn = drawn.length;
    for (const placement of placements) {
      const { orientation, position } = placement.sceneFromMesh;
      const viewFromMesh = mat4.fromRotationTranslation(new Array<number>(16), orientation, position);
      mat4.multiply(viewFromMesh, viewFromScene, viewFromMesh);
      const meshPlaneFromViewPlane = mat4.transpose(new Array<number>(16), viewFromMesh);
      const inMesh = (plane: Plane): Plane => vec4.transformMat4([0, 0, 0, 0], plane, meshPlaneFromViewPlane) as Plane;
      const sidesInMesh = sides.map(inMesh);
      for (const { nearMetres, farMetres, from, to } of DEPTH_RANGES) {
        const ends = [inMesh([0, 0, 1, -nearMetres]), inMesh([0, 0, -1, Math.min(farMetres, reachMetres + 1)])];
        const runs = visibleRuns(placement.cluster, [...ends, ...sidesInMesh]);
        if (runs.length === 0) continue;
        if (drawn.length === firstDrawn || drawn.at(-1) !== placement) drawn.push(placement);
        const stretch = 2 / (1 - nearMetres / farMetres);
        gl.depthRange(from, to);
        gl.uniform2f(faces.at('depth'), stretch - 1, -stretch * nearMetres);
        gl.uniformMatrix4fv(faces.at('viewFromMesh'), false, viewFromMesh as number[]);
        gl.uniform1f(faces.at('placement'), drawn.length - 1);
        for (const { first, end } of runs) this.geometry.draw(first, end);
      }
    }
    tile.placements = [firstDrawn, drawn.length];
  }

  private lookUpRays(tiles: Tile[], placements: Placement[]): void {
    const { gl, tables } = this;
    const rows = this.pixels.length / 4 / ROW_RECORDS;
    this.output.bind(ROW_RECORDS, rows);
    tables.rays.upload(this.rays);
    tables.tiles.upload(tiles.flatMap((tile) => tileRecord(tile, this.faceSize)));
    tables.placements.upload(placements.flatMap(placementRecord));
    this.lookup.use({ ...tables, atlas: this.atlas, triangles: this.geometry.triangles, nodes: this.geometry.nodes });
    gl.viewport(0, 0, ROW_RECORDS, rows);
    gl.disable(gl.DEPTH_TEST);
    gl.disableVertexAttribArray(1);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.fullScreen);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    gl.readPixels(0, 0, ROW_RECORDS, rows, gl.RGBA, gl.FLOAT, this.pixels);
    const error = gl.getError();
    if (error !== gl.NO_ERROR) throw new Error(`GL failed with error 0x${error.toString(16)}`);
  }
}
