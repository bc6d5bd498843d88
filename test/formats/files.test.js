import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from '../../dist/formats/files.js';
import { writeFiles } from '../../dist/formats/writing.js';
import { assertRefused } from '../support/assertions.js';
import { ROOT, saved, scratchFolder } from '../support/environment.js';

describe('files', () => {
  it('names a missing file, a folder and a file past its limit', async () => {
    const path = saved({ 'big.txt': Buffer.alloc(2 << 20) });
    await assertRefused(readText(`${path}x`), path, /no such file/);
    await assertRefused(readText(dirname(path)), dirname(path), /is a folder/);
    await assertRefused(readText(path, 1 << 20), path, /limit of 1 MB/);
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
