import { createRequire } from 'node:module';

/** For CommonJS libraries on the start-up path: `import` first scans them for exports, which can take longer than loading. */
export const require = createRequire(import.meta.url);
