// Builds dist/ from src/: TypeScript, one WebAssembly module per folder of kernels/assembly, and the other files as they are.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

// Memory is the arena of src/kernels/arena.ts.
const ASC_FLAGS = `-O3 --noAssert --runtime stub --use abort= --enable simd,threads
  --importMemory --sharedMemory --initialMemory 1 --maximumMemory 65536 --memoryBase 64`.split(/\s+/);

async function buildTypeScript() {
  const tsc = spawn(process.execPath, ['node_modules/typescript/bin/tsc', '--noCheck'], { stdio: 'inherit' });
  const [status] = await once(tsc, 'exit');
  return status === 0;
}

/** In one process, since the compiler takes longer to start than a kernel takes to compile. */
async function buildKernels() {
  const asc = await import('assemblyscript/asc');
  for (const name of readdirSync('src/kernels/assembly')) {
    const entry = `src/kernels/assembly/${name}/index.ts`;
    if (!existsSync(entry)) continue;
    const { error } = await asc.main([entry, '-o', `dist/kernels/${name}.wasm`, ...ASC_FLAGS], {
      stdout: process.stdout,
      stderr: process.stderr,
    });
    if (error) return false;
  }
  return true;
}

rmSync('dist', { recursive: true, force: true });
cpSync('src', 'dist', { recursive: true, filter: (path) => !/\.ts$|assembly$/.test(path) });
const built = await Promise.all([buildTypeScript(), buildKernels()]);
if (built.every(Boolean)) chmodSync('dist/cli/main.js', 0o755);
else process.exitCode = 1;
