// A terrain, shaded and with contour lines. It fades out, since only a part of it is here.

import { BufferAttribute, BufferGeometry, Mesh, ShaderMaterial } from "three";

const VERTEX = `
  attribute float shade;
  varying vec3 place;
  varying float lit;
  void main() {
    place = position;
    lit = shade;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

const FRAGMENT = `
  uniform float interval;
  uniform float base;
  uniform float reach;
  uniform vec3 middle;
  varying vec3 place;
  varying float lit;
  void main() {
    float level = (place.z + base) / interval;
    float width = max(fwidth(level), 1e-6);
    float line = (1.0 - min(abs(fract(level - 0.5) - 0.5) / width, 1.0)) * step(1e-5, width);
    vec3 colour = vec3(0.105, 0.17, 0.175) * (0.25 + lit * lit) + line * vec3(0.05, 0.08, 0.08);
    float edge = smoothstep(0.7, 1.0, distance(place.xy, middle.xy) / reach);
    if (edge >= 1.0) discard;
    gl_FragColor = vec4(mix(colour, vec3(0.022, 0.03, 0.052), edge), 1.0);
  }`;

/** `base` is the z that the scene counts from. The ground is not drawn from beneath. */
export function ground({ triangles, shades }, base) {
  if (!shades.length) return [];
  const geometry = new BufferGeometry()
    .setAttribute("position", new BufferAttribute(triangles, 3))
    .setAttribute("shade", new BufferAttribute(shades, 1));
  geometry.computeBoundingBox();
  const { min, max } = geometry.boundingBox;
  const uniforms = {
    interval: { value: 10 ** Math.round(Math.log10(Math.max(max.z - min.z, 5) / 25)) },
    base: { value: base },
    reach: { value: (max.x - min.x) / 2 },
    middle: { value: min.clone().lerp(max, 0.5) },
  };
  return [
    new Mesh(
      geometry,
      new ShaderMaterial({ vertexShader: VERTEX, fragmentShader: FRAGMENT, uniforms }),
    ),
  ];
}
