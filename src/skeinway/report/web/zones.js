// No-fly zones, keep-in fences and water, as tinted glass with an outline.

import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  ShaderMaterial,
} from "three";

const VERTEX = `
  void main() { gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0); }`;

const FRAGMENT = `
  uniform vec3 colour;
  uniform float alpha;
  void main() { gl_FragColor = vec4(colour, alpha); }`;

function geometry(positions) {
  return new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3));
}

export function zoneObjects({ faces, edges, colour, opacity }) {
  const outline = new LineBasicMaterial({ color: colour });
  const glass = new ShaderMaterial({
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
    uniforms: { colour: { value: outline.color }, alpha: { value: opacity } },
    side: DoubleSide,
    transparent: true,
    depthWrite: false,
  });
  return [new Mesh(geometry(faces), glass), new LineSegments(geometry(edges), outline)];
}
