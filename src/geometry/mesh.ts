/** Vertices as x, y, z triples in metres, and three indices per triangle. Both sides of a triangle reflect. */
export interface TriangleMesh {
  readonly vertices: Float32Array;
  readonly indices: Uint32Array;
}
