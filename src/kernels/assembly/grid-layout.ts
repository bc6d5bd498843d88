// What the kernels that write a prepared grid and those that read it agree on.

/** The flags of a cell's class. An unknown cell has none. */
export const FREE: i32 = 1;
export const OBSTACLE: i32 = 2;
export const SURFACE: i32 = 4;

/** Facing 0 is a post or clutter. Facings 1 to FACINGS are walls whose normals divide a half turn evenly. */
export const FACINGS: i32 = 240;

/** The lattice's chamfer metric: the lengths of a straight and of a diagonal step. */
export const STRAIGHT: i32 = 5;
export const DIAGONAL: i32 = 7;
/** The lattice holds this less the distance to a surface, so that memory never written reads as far from any. */
export const NEARNESS: i32 = 160;
