uniform float placement;

varying vec4 digits;
varying vec3 position;

void main() {
  float triangle = dot(floor(digits + 0.5), vec4(1.0, 64.0, 4096.0, 262144.0));
  gl_FragColor = vec4(triangle, placement, length(position), 1.0);
}
