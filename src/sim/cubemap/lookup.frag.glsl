// Second pass: one fragment per ray. A texel's own range is not the ray's, so the true ray is intersected with the
// triangles that the four texels around it saw. That settles it in the middle of a flat surface. Elsewhere triangles
// may lie between the texels, so the ray also walks the tree of boxes, as far as its hit. Nothing is interpolated.
uniform sampler2D atlas, rays, tiles, triangles, nodes, placements;
// The reciprocal of each texture's width and height.
uniform vec2 atlasStep, raysStep, tilesStep, trianglesStep, nodesStep, placementsStep;

const float NONE = 1e30;
const float EDGE_RADIANS = 1e-6;
const float LEVEL_METRES = 1e-3;
// Something nearer, this many texels further out, may cross the ray as a wire, or since the sensor has left the viewpoint.
const float AROUND = 2.0;
const float CLEAR_SHARE = 0.9;
// This GLSL wants a constant bound on every loop.
const int ENDLESS = 16777216;

// In a placement's frame, with what that adds to a triangle's body.
struct Ray {
  vec3 origin;
  vec3 direction;
  float body;
};

vec4 field(sampler2D table, vec2 size, float record, float index, float fields) {
  float row = floor(record / ROW_RECORDS);
  return texture2D(table, (vec2((record - row * ROW_RECORDS) * fields + index, row) + 0.5) * size);
}

Ray rayIn(float placement, vec4 origin, vec3 direction) {
#if PLACEMENTS
  vec4 x = field(placements, placementsStep, placement, 0.0, 5.0);
  vec4 y = field(placements, placementsStep, placement, 1.0, 5.0);
  vec4 z = field(placements, placementsStep, placement, 2.0, 5.0);
  vec4 velocity = field(placements, placementsStep, placement, 3.0, 5.0);
  mat3 axes = mat3(x.xyz, y.xyz, z.xyz);
  return Ray((origin.xyz - vec3(x.w, y.w, z.w) - velocity.xyz * origin.w) * axes, direction * axes, velocity.w);
#else
  return Ray(origin.xyz, direction, 0.0);
#endif
}

// The angle by which a direction passes inside the edge from a to b.
float inside(vec3 a, vec3 b, vec3 direction) {
  vec3 normal = cross(a, b - a);
  return dot(direction, normal) * inversesqrt(dot(normal, normal) + 1e-30);
}

// Returns the range to the triangle's plane. It becomes the hit, a range and a body, if the ray meets it sooner.
float meet(Ray ray, float triangle, inout vec2 hit) {
  vec4 first = field(triangles, trianglesStep, triangle, 0.0, 3.0);
  vec3 second = field(triangles, trianglesStep, triangle, 1.0, 3.0).xyz;
  vec3 third = field(triangles, trianglesStep, triangle, 2.0, 3.0).xyz;
  vec3 normal = cross(second - first.xyz, third - first.xyz);
  vec3 a = first.xyz - ray.origin;
  vec3 b = second - ray.origin;
  vec3 c = third - ray.origin;
  float facing = dot(normal, ray.direction);
  float range = dot(normal, a) / facing;
  vec3 margins = vec3(inside(a, b, ray.direction), inside(b, c, ray.direction), inside(c, a, ray.direction));
  bool through = all(greaterThanEqual(sign(facing) * margins, vec3(-EDGE_RADIANS)));
  if (through && facing != 0.0 && range > 0.0 && range < hit.x) hit = vec2(range, first.w + ray.body);
  return range;
}

// Over a span of the nodes of box-tree.ts.
void walk(Ray ray, vec2 span, inout vec2 hit) {
  vec3 perMetre = 1.0 / (ray.direction + 1e-20 * vec3(equal(ray.direction, vec3(0.0))));
  float node = span.x;
  for (int turn = 0; turn < ENDLESS; turn++) {
    if (node >= span.y) break;
    vec4 low = field(nodes, nodesStep, node, 0.0, 2.0);
    vec4 high = field(nodes, nodesStep, node, 1.0, 2.0);
    vec3 toLow = (low.xyz - ray.origin) * perMetre;
    vec3 toHigh = (high.xyz - ray.origin) * perMetre;
    vec3 enters = min(toLow, toHigh);
    vec3 leaves = max(toLow, toHigh);
    bool met = max(max(enters.x, enters.y), max(enters.z, 0.0)) <= min(min(leaves.x, leaves.y), min(leaves.z, hit.x));
    node = met || high.w > 0.0 ? node + 1.0 : -high.w;
    for (int i = 0; i < ENDLESS; i++) {
      if (!met || float(i) >= high.w) break;
      meet(ray, low.w + float(i), hit);
    }
  }
}

void main() {
  float ray = floor(gl_FragCoord.y) * ROW_RECORDS + floor(gl_FragCoord.x);
  vec4 origin = field(rays, raysStep, ray, 0.0, 2.0);
  vec4 direction = field(rays, raysStep, ray, 1.0, 2.0);
  vec3 toColumn = field(tiles, tilesStep, direction.w, 0.0, 5.0).xyz;
  vec3 toRow = field(tiles, tilesStep, direction.w, 1.0, 5.0).xyz;
  vec3 toDepth = field(tiles, tilesStep, direction.w, 2.0, 5.0).xyz;
  vec4 limits = field(tiles, tilesStep, direction.w, 3.0, 5.0);
  vec2 drawn = field(tiles, tilesStep, direction.w, 4.0, 5.0).xy;

  vec2 hit = vec2(NONE, -1.0);
  vec2 centre = vec2(dot(toColumn, direction.xyz), dot(toRow, direction.xyz)) / dot(toDepth, direction.xyz);
  vec2 corner = clamp(floor(centre - 0.5), limits.xy, limits.zw) + 0.5;
  vec4 planes = vec4(NONE);
  float nearestAround = NONE;
  for (int i = 0; i < 4; i++) {
    vec2 quadrant = vec2(i - 2 * (i / 2), i / 2);
    vec4 texel = texture2D(atlas, (corner + quadrant) * atlasStep);
    planes = vec4(texel.w > 0.0 ? meet(rayIn(texel.y, origin, direction.xyz), texel.x, hit) : NONE, planes.xyz);
    vec4 further = texture2D(atlas, (corner + (2.0 * AROUND + 1.0) * quadrant - AROUND) * atlasStep);
    if (further.w > 0.0 && further.xy != texel.xy) nearestAround = min(nearestAround, further.z);
  }
  bool settled = all(lessThanEqual(abs(planes - hit.x), vec4(LEVEL_METRES))) && nearestAround >= CLEAR_SHARE * hit.x;
  for (int i = 0; i < ENDLESS; i++) {
    float placement = drawn.x + float(i);
    if (settled || placement >= drawn.y) break;
    walk(rayIn(placement, origin, direction.xyz), field(placements, placementsStep, placement, 4.0, 5.0).xy, hit);
  }
  gl_FragColor = vec4(hit, 0.0, 1.0);
}
