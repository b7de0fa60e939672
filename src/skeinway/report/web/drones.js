// The drones as points of light, and their trails.

import {
  AdditiveBlending,
  BufferAttribute,
  BufferGeometry,
  LineBasicMaterial,
  LineSegments,
  Points,
  ShaderMaterial,
} from "three";

const TRAIL_VERTICES = 40000;
const UNLIT_TRAIL = [0.36, 0.78, 1];

const VERTEX = `
  attribute vec3 color;
  uniform float metres;
  uniform float least;
  uniform float pixelRatio;
  uniform float height;
  varying vec3 colour;
  void main() {
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    float pixels = metres * projectionMatrix[1][1] * height / (2.0 * gl_Position.w);
    gl_PointSize = 4.0 * clamp(pixels, least, 13.0) * pixelRatio;
    // A light's level is linear and a screen's is not. An unlit drone stays just visible.
    float gain = pow(max(max(color.r, color.g), max(color.b, 0.01)), -0.5);
    colour = max(color * gain, vec3(0.12, 0.13, 0.17));
  }`;

const FRAGMENT = `
  uniform float strength;
  varying vec3 colour;
  void main() {
    float radius = 2.0 * length(gl_PointCoord - 0.5);
    float core = 1.0 - smoothstep(0.15, 0.32, radius);
    float glow = 0.4 * pow(max(1.0 - radius, 0.0), 2.5);
    gl_FragColor = vec4(colour, strength * min(core + glow, 1.0));
  }`;

function colouredGeometry(vertices) {
  const attribute = () => new BufferAttribute(new Float32Array(vertices * 3), 3);
  return new BufferGeometry()
    .setAttribute("position", attribute())
    .setAttribute("color", attribute());
}

export class Drones {
  constructor(tracks, { gap, isLit }) {
    this.tracks = tracks;
    this.isLit = isLit;
    this.uniforms = {
      metres: { value: 0.3 * gap },
      least: { value: Math.max(7.5 - 1.5 * Math.log10(tracks.drones), 2) },
      pixelRatio: { value: 1 },
      height: { value: 1 },
    };
    this.lights = colouredGeometry(tracks.drones);
    this.trailSteps = Math.min(Math.max(Math.floor(TRAIL_VERTICES / tracks.drones), 4), 48);
    this.trailSeconds = Math.min(tracks.duration / 8, tracks.drones > 50 ? 3 : 8);
    this.trails = this.#trails();
    // The first pass ignores depth, so a drone behind an obstacle is dimmed but never lost.
    this.objects = [this.trails, this.#points(0.7, false), this.#points(0.8, true)];
    for (const object of this.objects)
      Object.assign(object, { frustumCulled: false, renderOrder: 3 });
  }

  #points(strength, depthTest) {
    return new Points(
      this.lights,
      new ShaderMaterial({
        vertexShader: VERTEX,
        fragmentShader: FRAGMENT,
        uniforms: { ...this.uniforms, strength: { value: strength } },
        transparent: true,
        depthWrite: false,
        depthTest,
      }),
    );
  }

  #trails() {
    const { drones } = this.tracks;
    const geometry = colouredGeometry(drones * this.trailSteps);
    const ends = Array.from({ length: drones * (this.trailSteps - 1) }, (_, i) => [i, i + drones]);
    const opacity = Math.min(4 / Math.sqrt(drones), 1) ** 0.7;
    const options = {
      vertexColors: true,
      blending: AdditiveBlending,
      transparent: true,
      depthWrite: false,
      opacity,
    };
    return new LineSegments(geometry.setIndex(ends.flat()), new LineBasicMaterial(options));
  }

  resize(height, pixelRatio) {
    this.uniforms.height.value = height;
    this.uniforms.pixelRatio.value = pixelRatio;
  }

  show(time) {
    const { position, color } = this.lights.attributes;
    this.tracks.positionsAt(time, position.array);
    this.tracks.coloursAt(time, color.array);
    position.needsUpdate = color.needsUpdate = true;
    if (this.trails.visible) this.#showTrails(time);
  }

  #showTrails(time) {
    const { position, color } = this.trails.geometry.attributes;
    const width = this.tracks.drones * 3;
    for (let step = 0; step < this.trailSteps; step++) {
      const age = step / (this.trailSteps - 1);
      const then = time - age * this.trailSeconds;
      const part = ({ array }) => array.subarray(step * width, (step + 1) * width);
      this.tracks.positionsAt(then, part(position));
      const colours = this.tracks.coloursAt(then, part(color));
      for (let i = 0; i < width; i++)
        colours[i] = (1 - age) * (this.isLit ? colours[i] : UNLIT_TRAIL[i % 3]);
    }
    position.needsUpdate = color.needsUpdate = true;
  }
}
