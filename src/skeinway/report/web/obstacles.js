// The obstacles, as shaded blocks with their roofs outlined.

import {
  BufferAttribute, BufferGeometry, DoubleSide, LineSegments, Mesh, ShaderMaterial, Vector3,
} from "three";

const SOLID = [0.2, 0.255, 0.355];
const ENDLESS = [0.3, 0.235, 0.365];

const VERTEX = `
  attribute vec3 tint;
  uniform float reach;
  uniform vec3 middle;
  varying vec3 colour;
  void main() {
    float light = exp(-pow(distance(position.xy, middle.xy) / reach, 2.0));
    colour = mix(vec3(0.03, 0.04, 0.068), tint, 0.25 + 0.75 * light);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

const FRAGMENT = `
  uniform float opacity;
  varying vec3 colour;
  void main() { gl_FragColor = vec4(colour, opacity); }`;

/** Vertices with a colour each. */
class Vertices {
  positions = [];
  tints = [];

  add([x, y], z, tint, shade) {
    this.positions.push(x, y, z);
    this.tints.push(tint[0] * shade, tint[1] * shade, tint[2] * shade);
  }

  geometry() {
    return new BufferGeometry()
      .setAttribute("position", new BufferAttribute(new Float32Array(this.positions), 3))
      .setAttribute("tint", new BufferAttribute(new Float32Array(this.tints), 3));
  }
}

export class Obstacles {
  constructor(blocks, middle, size) {
    const [faces, edges] = [new Vertices(), new Vertices()];
    this.blocks = blocks;
    this.count = blocks.endless.length;
    for (let block = 0; block < this.count; block++) this.#addBlock(block, faces, edges);
    const material = (options) => new ShaderMaterial({
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      uniforms: { opacity: { value: 1 }, reach: { value: 0.75 * size }, middle: { value: middle } },
      transparent: true,
      ...options,
    });
    const behindEdges = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 };
    this.faces = new Mesh(faces.geometry(), material({ side: DoubleSide, forceSinglePass: true, ...behindEdges }));
    this.edges = Object.assign(new LineSegments(edges.geometry(), material({})), { renderOrder: 1 });
    this.objects = [this.faces, this.edges];
  }

  #ring(block) {
    const { corners, first } = this.blocks;
    const corner = (_, i) => corners.subarray(2 * (first[block] + i), 2 * (first[block] + i + 1));
    return Array.from({ length: first[block + 1] - first[block] }, corner);
  }

  #addBlock(block, faces, edges) {
    const { first, walled, heights, endless } = this.blocks;
    const [bottom, top] = heights.subarray(2 * block, 2 * block + 2);
    const tint = endless[block] ? ENDLESS : SOLID;
    const ring = this.#ring(block);
    ring.forEach((from, i) => {
      const to = ring[(i + 1) % ring.length];
      if (i > 0 && i < ring.length - 1) for (const corner of [ring[0], from, to]) faces.add(corner, top, tint, 1);
      if (!walled[first[block] + i]) return;
      const shade = 0.68 + 0.2 * Math.cos(Math.atan2(to[1] - from[1], to[0] - from[0]) - 0.6);
      const wall = [[from, bottom], [to, bottom], [to, top], [from, bottom], [to, top], [from, top]];
      for (const [corner, z] of wall) faces.add(corner, z, tint, z === top ? shade : 0.5 * shade);
      for (const corner of [from, to]) edges.add(corner, top, tint, 1.5);
    });
  }

  /** Every corner of every block. */
  outline() {
    return Array.from({ length: this.count }, (_, block) => {
      const heights = [...this.blocks.heights.subarray(2 * block, 2 * block + 2)];
      return this.#ring(block).flatMap(([x, y]) => heights.map((z) => new Vector3(x, y, z)));
    }).flat();
  }

  /** Let a camera that stands among the obstacles see through them. */
  setGlassy(isGlassy) {
    this.faces.material.uniforms.opacity.value = isGlassy ? 0.3 : 1;
    this.edges.material.uniforms.opacity.value = isGlassy ? 0.45 : 1;
    this.faces.material.depthWrite = this.edges.material.depthWrite = !isGlassy;
  }
}
