// The kinds of map file, told by name so that no reader has to be loaded.
export const GRID_NAME = /\.ya?ml$/i;
export const IMAGE_NAME = /\.(pgm|png|bmp)$/i;
export const CLOUD_NAME = /\.(pcd|ply|las|laz)$/i;
