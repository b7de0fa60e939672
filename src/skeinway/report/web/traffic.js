// The moving obstacles: shapes that are carried along their tracks, and other shows' drones.

import { BufferAttribute, BufferGeometry, DoubleSide, Mesh, Points, ShaderMaterial } from "three";
import { pathLine } from "report/paths.js";
import { Tracks } from "report/tracks.js";

const TINT = "vec3(0.86, 0.47, 0.3)";
const MOST_PATHS = 24;

const SHAPE = {
  vertexShader: `
    attribute float shade;
    varying float lit;
    void main() {
      lit = shade;
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    }`,
  fragmentShader: `
    varying float lit;
    void main() { gl_FragColor = vec4(${TINT} * (0.4 + 0.6 * lit), 1.0); }`,
  side: DoubleSide,
};

const POINT = {
  vertexShader: `
    uniform float pixels;
    void main() {
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      gl_PointSize = pixels;
    }`,
  fragmentShader: `
    void main() {
      if (length(gl_PointCoord - 0.5) > 0.5) discard;
      gl_FragColor = vec4(${TINT}, 1.0);
    }`,
};

export class Traffic {
  constructor({ shapes, count, frames, positions }, duration) {
    this.tracks = new Tracks({ names: Array(count), frames, duration, positions, colours: [] });
    this.places = new Float32Array(3 * count);
    const material = new ShaderMaterial(SHAPE);
    this.shapes = shapes.map(({ triangles, shades }) => {
      const geometry = new BufferGeometry()
        .setAttribute("position", new BufferAttribute(triangles, 3))
        .setAttribute("shade", new BufferAttribute(shades, 1));
      return new Mesh(geometry, material);
    });
    this.dots = new BufferAttribute(this.places.subarray(3 * shapes.length), 3);
    const pixels = Math.max(7 - 1.3 * Math.log10(count + 1), 2) * devicePixelRatio;
    const points = new Points(
      new BufferGeometry().setAttribute("position", this.dots),
      new ShaderMaterial({ ...POINT, uniforms: { pixels: { value: pixels } } }),
    );
    points.frustumCulled = false;
    const style = { color: 0xdb784d, linewidth: 1, opacity: 0.35 };
    const traced = shapes.length <= MOST_PATHS ? shapes : [];
    this.paths = traced.map((_, body) => pathLine(this.tracks, body, style));
    this.objects = [...this.shapes, ...(this.dots.count ? [points] : [])];
  }

  show(time) {
    this.tracks.positionsAt(time, this.places);
    this.shapes.forEach((shape, body) => shape.position.fromArray(this.places, 3 * body));
    this.dots.needsUpdate = true;
  }
}
