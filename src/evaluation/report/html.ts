// Puts the page's markup, styles, modules and data into one file.
import { readdirSync, readFileSync } from 'node:fs';
import { require } from '../../formats/commonjs.js';
import type { ReportData } from '../page/data.js';

const PAGE = new URL('../page/', import.meta.url);

const ofPage = (name: string): string => readFileSync(new URL(name, PAGE), 'utf8');
const ofUplot = (name: string): string => readFileSync(require.resolve(`uplot/dist/${name}`), 'utf8');
const moduleUrl = (code: string): string => `data:text/javascript;base64,${Buffer.from(code).toString('base64')}`;

/** A module in a data URL has no folder, so its neighbours get bare names. */
function importMap(): string {
  const imports: Record<string, string> = { uplot: moduleUrl(ofUplot('uPlot.esm.js')) };
  for (const name of readdirSync(PAGE).filter((file) => file.endsWith('.js')))
    imports[`page/${name}`] = moduleUrl(ofPage(name).replace(/from (["'])\.\//g, 'from $1page/'));
  return JSON.stringify({ imports });
}

export function reportHtml(data: ReportData): string {
  const parts = [
    `<style>${ofUplot('uPlot.min.css')}${ofPage('report.css')}</style>`,
    `<script type="importmap">${importMap()}</script>`,
    // With no `<`, no name in the data can close the element.
    `<script type="application/json" id="data">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>`,
  ];
  return ofPage('report.html').replace('<!-- parts -->', () => parts.join('\n'));
}
