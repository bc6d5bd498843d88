// Second pass: one fragment per ray. A texel's own range is not the ray's, so the true ray is intersected with the
// triangles that the four texels around it saw. The nearest one that it passes through wins, which is how a ray
// switches surface at a crease or an outline. Nothing is ever interpolated.
uniform sampler2D atlas, rays, tiles, triangles, placements;
// The reciprocal of each texture's width and height.
uniform vec2 atlasStep, raysStep, tilesStep, trianglesStep, placementsStep;
uniform float texelRadians;

const float NONE = 1e30;
const vec2 NOTHING = vec2(NONE, -1.0);
const float EDGE_RADIANS = 1e-6;

vec4 field(sampler2D table, vec2 size, float record, float index, float fields) {
  float row = floor(record / ROW_RECORDS);
  return texture2D(table, (vec2((record - row * ROW_RECORDS) * fields + index, row) + 0.5) * size);
}

vec2 quadrant(int index) {
  return vec2(index - 2 * (index / 2), index / 2);
}

// The angle by which a direction passes inside the edge from a to b.
float inside(vec3 a, vec3 b, vec3 direction) {
  vec3 normal = cross(a, b - a);
  return dot(direction, normal) * inversesqrt(dot(normal, normal) + 1e-30);
}

// Range to the plane of a texel's triangle, its body, and the angle by which the ray misses the triangle itself.
vec3 meet(vec4 texel, vec3 origin, vec3 direction, float seconds) {
  vec4 first = field(triangles, trianglesStep, texel.x, 0.0, 3.0);
  float body = first.w;
#if PLACEMENTS
  vec4 x = field(placements, placementsStep, texel.y, 0.0, 4.0);
  vec4 y = field(placements, placementsStep, texel.y, 1.0, 4.0);
  vec4 z = field(placements, placementsStep, texel.y, 2.0, 4.0);
  vec4 velocity = field(placements, placementsStep, texel.y, 3.0, 4.0);
  origin = (origin - vec3(x.w, y.w, z.w) - velocity.xyz * seconds) * mat3(x.xyz, y.xyz, z.xyz);
  direction = direction * mat3(x.xyz, y.xyz, z.xyz);
  body += velocity.w;
#endif
  vec3 second = field(triangles, trianglesStep, texel.x, 1.0, 3.0).xyz;
  vec3 third = field(triangles, trianglesStep, texel.x, 2.0, 3.0).xyz;
  vec3 normal = cross(second - first.xyz, third - first.xyz);
  vec3 a = first.xyz - origin;
  vec3 b = second - origin;
  vec3 c = third - origin;
  float facing = dot(normal, direction);
  float range = dot(normal, a) / facing;
  vec3 margins = sign(facing) * vec3(inside(a, b, direction), inside(b, c, direction), inside(c, a, direction));
  bool ahead = texel.w > 0.0 && facing != 0.0 && range > 0.0;
  return ahead ? vec3(range, body, -min(margins.x, min(margins.y, margins.z))) : vec3(NONE, body, 1.0);
}

void main() {
  float ray = floor(gl_FragCoord.y) * ROW_RECORDS + floor(gl_FragCoord.x);
  vec4 origin = field(rays, raysStep, ray, 0.0, 2.0);
  vec4 direction = field(rays, raysStep, ray, 1.0, 2.0);
  vec4 toColumn = field(tiles, tilesStep, direction.w, 0.0, 4.0);
  vec4 toRow = field(tiles, tilesStep, direction.w, 1.0, 4.0);
  vec4 toDepth = field(tiles, tilesStep, direction.w, 2.0, 4.0);
  vec4 limits = field(tiles, tilesStep, direction.w, 3.0, 4.0);
  vec3 baseline = origin.xyz - vec3(toColumn.w, toRow.w, toDepth.w);

  vec2 hit = NOTHING;
  vec2 guess = NOTHING;
  vec3 sight = direction.xyz;
  // How far a hit may be, once there is a guess to believe: anything further is hidden by what was guessed.
  float limit = NONE;
  // The first look is along the ray. A sensor that has left the tile's viewpoint looks again, where its first answer
  // appears from there. The last four looks widen a search that has found nothing.
  int look = 0;
  for (int turn = 0; turn < 6; turn++) {
    vec2 centre = vec2(dot(toColumn.xyz, sight), dot(toRow.xyz, sight)) / dot(toDepth.xyz, sight);
    vec2 aside = look < 2 ? vec2(0.0) : 2.0 * quadrant(look - 2) - 1.0;
    vec2 corner = clamp(floor(centre - 0.5) + aside, limits.xy, limits.zw) + 0.5;
    vec4 planes = vec4(NONE);
    vec4 closest = vec4(NOTHING, 2.0, NONE);
    float seen = 1.0;
    for (int i = 0; i < 4; i++) {
      vec4 texel = texture2D(atlas, (corner + quadrant(i)) * atlasStep);
      vec3 met = meet(texel, origin.xyz, direction.xyz, origin.w);
      if (met.z <= EDGE_RADIANS && met.x < min(hit.x, limit)) hit = met.xy;
      if (met.z < closest.z) closest = vec4(met, texel.z);
      planes = vec4(met.x, planes.xyz);
      seen *= texel.w;
    }

    if (look < 2) {
      // The ray may pass through a triangle too small to be in any texel. The closest one's plane stands in for it, if
      // all four lie in that plane or if it meets the ray near its texel: extended further it would be in mid-air.
      float footprint = 4.0 * texelRadians * closest.w + length(baseline);
      bool level = all(lessThan(abs(planes - closest.x), vec4(1e-3 * closest.x)));
      bool believed = level || abs(closest.x - closest.w) < footprint;
      guess = seen > 0.0 ? vec2(believed ? closest.x : closest.w, closest.y) : NOTHING;

      float range = min(hit.x, closest.x);
      if (look == 0 && length(baseline) > 0.1 * texelRadians * range) {
        sight = baseline + range * direction.xyz;
      } else {
        if (hit.x < NONE || guess.x == NONE) break;
        if (believed) limit = guess.x + footprint;
        look = 1;
      }
    }
    if (++look == 6) break;
  }
  gl_FragColor = vec4(hit.x < NONE ? hit : guess, 0.0, 1.0);
}
