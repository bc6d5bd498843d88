// The field cases, on maps and sensors as users have them, as their own tool judges them. Arguments choose by name.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { dataOrSkip, printTable } from './support.js';

const rowOf = (entry, result) => ({
  case: entry.name,
  scans: result.scans,
  'right (%)': result.right,
  'right, target': entry.right,
  'trusted (%)': result.trusted,
  'trusted, target': entry.trusted,
  'trusted but wrong': result.trustedButWrong,
  misleading: result.misleading,
  'load (%)': result.loadPercent,
  verdict: result.holds ? 'holds' : ['SHORT', result.error].filter(Boolean).join(': '),
});

async function printCases(field, nameParts) {
  const toolPath = join(field, '..', '..', 'tools', 'field.mjs');
  if (!existsSync(toolPath)) return console.log(`Skipped the field cases: there is no scorer at ${toolPath}.\n`);
  const { readCases, runCase } = await import(pathToFileURL(toolPath));
  const chosen = readCases(join(field, 'cases.json')).filter(
    ({ name }) => nameParts.length === 0 || nameParts.some((part) => name.includes(part)),
  );
  if (chosen.length === 0) {
    process.exitCode = 2;
    return console.error(`No field case is named like ${nameParts.join(' or ')}.`);
  }
  const rows = chosen.map((entry) => rowOf(entry, runCase(entry)));
  printTable('`replay` with default settings, one thread', rows);
  console.log(`${rows.filter(({ verdict }) => verdict === 'holds').length} of ${rows.length} cases hold.\n`);
}

const field = dataOrSkip('the field cases', 'field');
if (field) await printCases(field, process.argv.slice(2));
