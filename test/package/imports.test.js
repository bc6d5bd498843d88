import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { ROOT } from '../support/environment.js';

const SOURCE = join(ROOT, 'src');

/** Type-only and dynamic imports count. AssemblyScript names a file with no extension. */
function importsOf(file) {
  const { importedFiles } = ts.preProcessFile(readFileSync(join(SOURCE, file), 'utf8'));
  return importedFiles
    .filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => join(dirname(file), fileName).replace(/(\.js)?$/, '.ts'));
}

function circlesFrom(files, next) {
  const circles = [];
  const seen = new Set();
  function visit(file, path) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' -> '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const imported of next(file)) visit(imported, [...path, file]);
  }
  for (const file of files) visit(file, []);
  return circles;
}

describe('the imports of the source', () => {
  it('form no circle', () => {
    const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith('.ts'));
    assert.deepEqual(circlesFrom(files, importsOf), []);
  });

  it('would show one', () => {
    const withCircle = (file) => (file === 'log.ts' ? ['index.ts'] : importsOf(file));
    assert.match(circlesFrom(['index.ts'], withCircle).join(), /^index.ts -> .*log.ts -> index.ts/);
  });
});
