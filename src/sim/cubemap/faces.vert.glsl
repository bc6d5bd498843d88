// First pass: every texel of a tile learns which triangle it sees, and how far away.
attribute vec3 corner;
// The triangle's number in base 64: digits this small survive interpolation.
attribute vec4 cornerDigits;

uniform mat4 viewFromMesh;
// Scale and shift from a face's plane to the tile's window, and from depth to the depth buffer.
uniform vec4 window;
uniform vec2 depth;

varying vec4 digits;
varying vec3 position;

void main() {
  digits = cornerDigits;
  position = (viewFromMesh * vec4(corner, 1.0)).xyz;
  gl_Position = vec4(position.xy * window.xy + position.z * window.zw, position.z * depth.x + depth.y, position.z);
}
