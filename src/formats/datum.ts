// A map's datum says where its frame is on Earth. It is text, in one of DATUM_FORMS.
import { InputError } from '../errors.js';
import { require } from './commonjs.js';
import { causeOf, quote } from './files.js';
import { parseDecimal } from './numbers.js';

export const DATUM_FORMS =
  '"latitude,longitude[,yaw]", the same after "UTM", an MGRS square such as "54SUE", a UTM zone such as "EPSG:32654", ' +
  'or a PROJ string';

/** From degrees on WGS 84 to metres on the map. */
export type MapFromEarth = (latitude: number, longitude: number) => [x: number, y: number];

interface Proj4 {
  (definition: string): {
    forward(longitudeLatitude: number[]): number[];
    readonly oProj: { readonly projName: string };
  };
  readonly mgrs: { inverse(square: string): number[] };
}

const proj4 = (): Proj4 => require('proj4') as Proj4;
const utmZoneAt = (longitude: number): number => (Math.floor((longitude + 180) / 6) % 60) + 1;

/** `origin` is a longitude and a latitude, and `yaw` the angle from east to the map's x. */
function projected(definition: string, origin?: number[], yaw = 0): MapFromEarth {
  const projection = proj4()(definition);
  if (projection.oProj.projName === 'longlat') throw new InputError('it gives degrees, not metres');
  const [east0, north0] = origin ? projection.forward(origin) : [0, 0];
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return (latitude, longitude) => {
    const [east, north] = projection.forward([longitude, latitude]);
    return [cos * (east - east0) + sin * (north - north0), cos * (north - north0) - sin * (east - east0)];
  };
}

function parse(datum: string): MapFromEarth | undefined {
  if (/^(EPSG:\s*\d+$|\+proj=)/i.test(datum)) return projected(datum.replace(/^EPSG:\s*/i, 'EPSG:'));
  const square = /^(\d\d?)[A-Z]{3}$/.exec(datum.replaceAll(' ', '').toUpperCase());
  if (square) return projected(`+proj=utm +zone=${square[1]}`, proj4().mgrs.inverse(square[0]).slice(0, 2));
  const values = datum.replace(/^UTM|[[\]]/gi, '').trim();
  const numbers = values.split(/\s*,\s*|\s+/).map((value) => parseDecimal(value) ?? NaN);
  const [latitude, longitude, yaw = 0] = numbers;
  if (numbers.length > 3 || !(Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180)) return undefined;
  if (!(Math.abs(yaw) <= 2 * Math.PI)) throw new InputError('its yaw must be in radians');
  const isUtm = /^UTM/i.test(datum);
  const definition = isUtm ? `utm +zone=${utmZoneAt(longitude)}` : `tmerc +lat_0=${latitude} +lon_0=${longitude}`;
  return projected(`+proj=${definition}`, [longitude, latitude], yaw);
}

export function mapFromEarthOf(datum: string): MapFromEarth {
  let cause = '';
  try {
    const mapFromEarth = parse(datum.trim());
    if (mapFromEarth) return mapFromEarth;
  } catch (error) {
    // proj4 throws bare text, which only repeats its input.
    if (error instanceof Error) cause = `: ${causeOf(error)}`;
  }
  throw new InputError(`must be ${DATUM_FORMS}, not ${quote(datum)}${cause}`);
}
