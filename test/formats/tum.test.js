import assert from 'node:assert/strict';
import { readTum, tumLine } from '../../dist/formats/tum.js';
import { fromRollPitchYaw } from '../../dist/geometry/pose.js';
import { assertPoseClose, assertRefused } from '../support/assertions.js';
import { saved } from '../support/environment.js';

const LINES = ['1.5 1.25 -2 3 0 0 0 1', '2.5 4 5 6 0 0 1 0'];
const TEXT = `${LINES.join('\n')}\n`;
const POSES = [
  { stamp: 1.5, pose: { position: [1.25, -2, 3], orientation: [0, 0, 0, 1] } },
  { stamp: 2.5, pose: { position: [4, 5, 6], orientation: [0, 0, 1, 0] } },
];
const read = (content) => readTum(saved({ 'run.tum': content }));

describe('TUM trajectories', () => {
  const spellings = {
    'comments and blank lines': `# ground truth\n# timestamp tx ty tz qx qy qz qw\n\n${LINES[0]} # start\n\n${LINES[1]}`,
    'a byte-order mark and CRLF': `\ufeff${TEXT.replaceAll('\n', '\r\n')}`,
    'tabs and padding': TEXT.replaceAll(' ', ' \t '),
    'commas under a title and a header': `Run 3\nstamp,x,y,z,qx,qy,qz,qw\n${TEXT.replaceAll(' ', ',')},,,,,,,\n`,
    'commas and spaces': TEXT.replaceAll(' ', ', '),
    'semicolons and decimal commas': TEXT.replaceAll(' ', ';').replaceAll('.', ','),
    'quoted values': TEXT.replace(/\S+/g, '"$&"').replaceAll(' ', ','),
    "NumPy's exponents": TEXT.replace(/\S+/g, (word) => Number(word).toExponential(18)),
    'lines out of order': LINES.toReversed().join('\n'),
    'a header that puts qw first': '#time x y z qw qx qy qz\n1.5 1.25 -2 3 1 0 0 0\n2.5 4 5 6 0 0 0 1',
    'a rounded quaternion': TEXT.replace('0 0 0 1', '0 0 0 0.99'),
  };
  for (const [spelling, text] of Object.entries(spellings)) {
    it(`reads ${spelling}`, async () => assert.deepEqual(await read(text), POSES));
  }

  const refusals = [
    ['a file with no poses', '# nothing\n', /holds no poses/],
    ['a cut-off line', `${TEXT}3 1 2`, /line 3 has 3 values/],
    ["KITTI's twelve columns", '1 0 0 0 0 1 0 0 0 0 1 0', /line 1 has 12 values/],
    ['a word for a number', `${TEXT}3 nan 0 0 0 0 0 1`, /line 3: "nan" is not a number/],
    ['a first pose that is all NaN', `1 ${'nan '.repeat(7)}\n${TEXT}`, /line 1: "nan"/],
    [
      "a spreadsheet's error for the first stamp",
      `#VALUE!,0,0,0,0,0,0,1\n${TEXT}`,
      /line 1: "#VALUE!" is not a number/,
    ],
    ["a spreadsheet's error for a later stamp", `${TEXT}#N/A 0 0 0 0 0 0 1`, /line 3: "#N\/A" is not a number/],
    ['stamps in nanoseconds', '1700000000000000000 0 0 0 0 0 0 1', /not in seconds/],
    ['four numbers that are no rotation', '1 0 0 0 0 0 0 0', /not a rotation/],
    ['UTF-16', Buffer.from(TEXT, 'utf16le'), /not UTF-8/],
  ];
  for (const [what, text, cause] of refusals) it(`refuses ${what}`, () => assertRefused(read(text), 'run.tum', cause));

  it('writes epoch stamps and UTM positions to a millionth', async () => {
    const pose = { position: [500123.456789, 4649776.123456, -1e-9], orientation: fromRollPitchYaw(0.1, 0.2, 3) };
    const [back] = await read(tumLine({ stamp: 1700000000.123456, pose }));
    assert.equal(back.stamp, 1700000000.123456);
    assertPoseClose(back.pose, pose, 1e-6);
  });
});
