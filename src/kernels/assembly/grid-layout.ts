// What the kernels that write a prepared grid and those that read it agree on.

/** The flags of a cell's class. An unknown cell has none. */
export const FREE: i32 = 1;
export const OBSTACLE: i32 = 2;
export const SURFACE: i32 = 4;

/** Facing 0 is a post or clutter. Facings 1 to FACINGS are walls whose normals divide a half turn evenly. */
export const FACINGS: i32 = 240;

/** What a point on a surface earns on the lattice. Two of them must fit in four bits. */
export const FULL_CREDIT: i32 = 7;
