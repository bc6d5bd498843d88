import assert from 'node:assert/strict';
import { mapFromEarthOf } from '../../dist/formats/datum.js';
import { assertClose } from '../support/assertions.js';

// The right values are from GeographicLib's GeoConvert and CartConvert.
const [TOKYO, SYDNEY, BERGEN] = [
  [35.68, 139.7],
  [-33.86, 151.21],
  [60.39, 5.32],
];
const [EAST, NORTH] = [4499.168, 422.76];

describe("a map's datum", () => {
  for (const [datum, fix, expected] of [
    ['35.6762,139.6503', TOKYO, [EAST, NORTH]],
    [' [35.6762, 139.6503, 0.0] ', TOKYO, [EAST, NORTH]],
    [`35.6762 139.6503 ${Math.PI / 2}`, TOKYO, [NORTH, -EAST]],
    ['UTM 35.6762,139.6503', TOKYO, [382359.32 - 377855.78, 3949235.21 - 3948874.39]],
    ['EPSG:32654', TOKYO, [382359.32, 3949235.21]],
    ['epsg:32756', SYDNEY, [334416.39, 6251925.36]],
    ['+proj=utm +zone=56 +south', SYDNEY, [334416.39, 6251925.36]],
    ['54SUE', TOKYO, [82359.32, 49235.21]],
    ['56h lh', SYDNEY, [34416.39, 51925.36]],
    ['32VKN', BERGEN, [97230.22, 510.17]],
  ])
    it(`places a fix by "${datum}"`, () => assertClose(mapFromEarthOf(datum)(...fix), expected, 0.05));

  it('is refused with the cause', () => {
    for (const [datum, cause] of [
      ['139.6503,35.6762', /latitude,longitude/],
      ['35,6762, 139,6503', /latitude,longitude/],
      ['35.6762', /latitude,longitude/],
      ['35.6762,139.6503,90', /radians/],
      ['EPSG:4326', /degrees, not metres/],
      ['EPSG:9999', /PROJ string/],
      ['99ZZZ', /MGRS/],
    ])
      assert.throws(() => mapFromEarthOf(datum), cause, datum);
  });
});
