// What the kernels that write a prepared grid and those that read it agree on.

/** A trait byte holds this flag, and below it the facing of the nearest surface. */
export const UNKNOWN_TRAIT: i32 = 128;
/** Facing 0 is a post or clutter. Facings 1 to FACINGS are walls whose normals divide a half turn evenly. */
export const FACINGS: i32 = 127;

/** The lattice's chamfer metric: the lengths of a straight and of a diagonal step. */
export const STRAIGHT: i32 = 5;
export const DIAGONAL: i32 = 7;
/** The lattice holds this less the distance to a surface, so that memory never written reads as far from any. */
export const NEARNESS: i32 = 160;
