// Builds dist/ from src/: TypeScript, one WebAssembly module per folder of kernels/assembly, and the other files as they are.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const run = (script, args) => execFileSync(process.execPath, [script, ...args], { stdio: 'inherit' });

// Memory is the arena of src/kernels/arena.ts.
const ASC_FLAGS = `-O3 --noAssert --runtime stub --use abort= --enable simd,threads
  --importMemory --sharedMemory --initialMemory 1 --maximumMemory 65536 --memoryBase 64`.split(/\s+/);

rmSync('dist', { recursive: true, force: true });
cpSync('src', 'dist', { recursive: true, filter: (path) => !/\.ts$|assembly$/.test(path) });
run('node_modules/typescript/bin/tsc', ['--noCheck']);
for (const name of readdirSync('src/kernels/assembly')) {
  const entry = `src/kernels/assembly/${name}/index.ts`;
  if (!existsSync(entry)) continue;
  run('node_modules/assemblyscript/bin/asc.js', [entry, '-o', `dist/kernels/${name}.wasm`, ...ASC_FLAGS]);
}
chmodSync('dist/cli/main.js', 0o755);
