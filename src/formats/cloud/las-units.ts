// The unit of a LAS file's coordinates, from its coordinate system. Surveys in the United States are often in feet.
import { InputError } from '../../errors.js';
import type { InputFile } from '../files.js';

const At = { HeaderBytes: 94, RecordCount: 100, Points: 96 };
const RECORD = { headBytes: 54, idAt: 18, lengthAt: 20, geoKeys: 34735, wkt: 2112 };
const GeoKey = { ModelType: 1024, LinearUnit: 3076, VerticalUnit: 4099 };
const GEOGRAPHIC_MODEL = 2;
/** By EPSG code: the metre, the foot and the US survey foot. */
const METRES_BY_CODE: Record<number, number | undefined> = { 9001: 1, 9002: 0.3048, 9003: 1200 / 3937 };

interface Units {
  readonly isGeographic: boolean;
  readonly level?: number;
  readonly vertical?: number;
}

/** Along x, y and z. A file that names no unit is in metres. */
export function metresPerUnit(file: InputFile, header: Buffer): number[] {
  let units: Units = { isGeographic: false };
  const end = Math.min(file.size, header.readUInt32LE(At.Points));
  let at = header.readUInt16LE(At.HeaderBytes);
  for (let left = header.readUInt32LE(At.RecordCount); left > 0 && at + RECORD.headBytes <= end; left--) {
    const head = file.read(at, RECORD.headBytes);
    const body = file.read(at + RECORD.headBytes, head.readUInt16LE(RECORD.lengthAt));
    const id = head.includes('LASF_Projection') && head.readUInt16LE(RECORD.idAt);
    if (id === RECORD.geoKeys && !units.level) units = unitsInGeoKeys(body);
    if (id === RECORD.wkt && body.includes('[')) units = unitsInWkt(body.toString());
    at += RECORD.headBytes + body.length;
  }
  if (units.isGeographic)
    throw new InputError("is in degrees of longitude and latitude: project it first, as with PDAL's reprojection");
  const { level = 1, vertical = level } = units;
  return [level, level, vertical];
}

function unitsInGeoKeys(body: Buffer): Units {
  const values = new Map<number, number>();
  for (let at = 8; at + 8 <= body.length; at += 8) values.set(body.readUInt16LE(at), body.readUInt16LE(at + 6));
  const [level, vertical] = [GeoKey.LinearUnit, GeoKey.VerticalUnit].map((key) => METRES_BY_CODE[values.get(key) ?? 0]);
  return { isGeographic: values.get(GeoKey.ModelType) === GEOGRAPHIC_MODEL, level, vertical };
}

/** A system's own unit is the last that it names. */
function unitsInWkt(wkt: string): Units {
  const [flat, upright = ''] = wkt.split(/VERT_?CS|VERTCRS/);
  const [level, vertical] = [flat, upright].map(
    (part) => Number([...part.matchAll(/UNIT\s*\[\s*"[^"]*"\s*,\s*([\d.]+)/g)].at(-1)?.[1]) || undefined,
  );
  return { isGeographic: /GEOGCR?S/.test(flat) && !/PROJCR?S/.test(flat), level, vertical };
}
