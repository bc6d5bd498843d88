import { fileURLToPath } from 'node:url';

const bundled = (name: string): string => fileURLToPath(new URL(`../../maps/${name}`, import.meta.url));

export const WAREHOUSE_WORLD = bundled('warehouse.sdf');
export const WAREHOUSE_MAP = bundled('warehouse.yaml');
