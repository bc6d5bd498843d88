import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A layer imports only from the rows below its own.
const LAYERS = [
  ['cli'],
  ['evaluation'],
  ['runtime'],
  ['nodes'],
  ['formats'],
  ['sim', 'localizer', 'mapping'],
  ['matching'],
  ['map'],
  ['kernels'],
  ['geometry'],
];
const FIRST_CORE_ROW = LAYERS.findIndex((row) => row.includes('sim'));
const ASSEMBLY = 'src/kernels/assembly/**';

function layerRules(layer, row) {
  const above = LAYERS.slice(0, row + 1)
    .flat()
    .filter((other) => other !== layer);
  const bans = [];
  if (above.length > 0) {
    bans.push({ regex: `^(\\.\\.\\/)+(${above.join('|')})\\/`, message: 'Imports point down the layers only.' });
  }
  if (layer !== 'evaluation') bans.push({ regex: '^mathjs', message: 'mathjs takes 1 s and 90 MB to load.' });
  if (row >= FIRST_CORE_ROW) bans.push({ regex: '^(rclnodejs|@mcap|@foxglove)', message: 'The core knows no ROS.' });
  if (row >= FIRST_CORE_ROW && layer !== 'kernels')
    bans.push({ regex: '^node:fs', message: 'The core reads no files.' });
  const dynamicBans = bans.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll('\\/', '\\x2f')}/]`,
    message,
  }));
  return {
    files: [`src/${layer}/**/*.ts`],
    rules: {
      'no-restricted-imports': ['error', { patterns: bans }],
      'no-restricted-syntax': ['error', ...dynamicBans],
    },
  };
}

export default defineConfig(
  { ignores: ['dist', 'out'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  { files: ['test/**'], languageOptions: { globals: globals.mocha } },
  {
    files: ['src/**/*.ts'],
    ignores: [ASSEMBLY],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
    },
  },
  { files: [`${ASSEMBLY}/*.ts`], extends: [tseslint.configs.recommended] },
  LAYERS.flatMap((layers, row) => layers.map((layer) => layerRules(layer, row))),
);
