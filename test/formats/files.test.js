import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText, readYaml } from '../../dist/formats/files.js';
import { writeFiles } from '../../dist/formats/writing.js';
import { assertRefused } from '../support/assertions.js';
import { describeUnless, ROOT, saved, scanlock, scratchFolder } from '../support/environment.js';

describe('files', () => {
  it('names a missing file, a folder and a file past its limit', async () => {
    const path = saved({ 'big.txt': Buffer.alloc(2 << 20) });
    await assertRefused(readText(`${path}x`), path, /no such file/);
    await assertRefused(readText(dirname(path)), dirname(path), /is a folder/);
    await assertRefused(readText(path, 1 << 20), path, /limit of 1 MB/);
  });

  it('reads YAML of many keys or long comments, and refuses one of too many tokens or with a key twice', async () => {
    const keys = Array.from({ length: 50_000 }, (_, i) => `key${i}: ${i}\n`).join('');
    const read = await readYaml(saved({ 'keys.yaml': `# ${'x'.repeat(2 << 20)}\n${keys}` }));
    assert.deepEqual([Object.keys(read).length, read.key49999], [50_000, '49999']);
    const dump = saved({ 'dump.yaml': `data: [${'0, '.repeat(4e6)}0]` });
    await assertRefused(readYaml(dump), dump, /limit of 500000 tokens/);
    await assertRefused(readYaml(saved({ 'a.yaml': 'a:\n  b: 1\n  b: 2' })), 'a.yaml', /"b" is given twice/);
  });

  it('leaves every file as it was when one of a set cannot be written', () => {
    const path = saved({ 'a.txt': 'old' });
    assert.throws(() => writeFiles({ [path]: 'new', [join(path, 'b.txt')]: 'new' }), /b.txt: cannot be written/);
    assert.equal(readFileSync(path, 'utf8'), 'old');
    assert.deepEqual(readdirSync(dirname(path)), ['a.txt']);
  });

  it('leaves nothing behind when the process exits in mid-write', () => {
    const folder = scratchFolder();
    const script = `import { AtomicFile } from './dist/formats/writing.js';
      new AtomicFile(process.argv[1]).write('half'); process.exit(3);`;
    const args = ['--input-type=module', '-e', script, join(folder, 'a.txt')];
    assert.equal(spawnSync(process.execPath, args, { cwd: ROOT }).status, 3);
    assert.deepEqual(readdirSync(folder), []);
  });
});

describeUnless(process.platform !== 'linux' && 'it needs /proc and /dev/zero', 'files that never end', () => {
  it('holds a stream to the limit of a file', async () => {
    await assertRefused(readText('/dev/zero', 1 << 20), '/dev/zero', /limit of 1 MB/);
  });

  it('refuses an output under a folder that takes no others', () => {
    const world = ['--world', join(ROOT, 'maps/warehouse.yaml')];
    for (const args of [
      ['demo', '--out', '/proc/scanlock/out'],
      ['map', ...world, '--out', '/proc/scanlock/map.yaml'],
    ]) {
      const { status, stderr } = scanlock(args, { timeout: 60_000, killSignal: 'SIGKILL' });
      assert.equal(status, 1, stderr);
      assert.match(stderr, /\/proc\/scanlock.*cannot be written/);
    }
  });
});
