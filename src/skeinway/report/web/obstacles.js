// The obstacles, as shaded blocks with their roofs outlined, and meshes.

import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  LineSegments,
  Mesh,
  ShaderMaterial,
  Vector3,
} from "three";

const SOLID = [0.2, 0.255, 0.355];
const ENDLESS = [0.36, 0.28, 0.44];

// Each block is drawn in one of two passes: as glass if it stands in the line of sight, else solid.
const VERTEX = `
  attribute vec3 tint;
  attribute vec3 roof;
  uniform float reach;
  uniform vec3 middle;
  uniform vec3 watched;
  uniform bool isWatching;
  uniform bool isGlass;
  varying vec3 colour;

  bool isInTheWay() {
    vec3 back = cameraPosition - watched;
    float share = dot(roof.xy - watched.xy, back.xy) / max(dot(back.xy, back.xy), 1e-6);
    vec3 sight = watched + share * back;
    return share > 0.0 && roof.z > sight.z && distance(roof.xy, sight.xy) < 0.4 * length(back);
  }

  void main() {
    float light = exp(-pow(distance(position.xy, middle.xy) / reach, 2.0));
    colour = mix(vec3(0.03, 0.04, 0.068), tint, 0.25 + 0.75 * light);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    if (isGlass != (isWatching && isInTheWay())) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
  }`;

const FRAGMENT = `
  uniform bool isGlass;
  varying vec3 colour;
  void main() { gl_FragColor = vec4(colour, isGlass ? 0.22 : 1.0); }`;

/** Vertices, each with a colour and the middle of its block's roof. */
class Vertices {
  attributes = { position: [], tint: [], roof: [] };

  add([x, y], z, { tint, roof }, shade) {
    this.attributes.position.push(x, y, z);
    this.attributes.tint.push(tint[0] * shade, tint[1] * shade, tint[2] * shade);
    this.attributes.roof.push(...roof);
  }

  geometry() {
    const geometry = new BufferGeometry();
    for (const [name, values] of Object.entries(this.attributes)) {
      geometry.setAttribute(name, new BufferAttribute(new Float32Array(values), 3));
    }
    return geometry;
  }
}

function addTriangles({ triangles, shades }, faces) {
  for (let first = 0; first < shades.length; first += 3) {
    const corners = [0, 1, 2].map((i) => triangles.subarray(3 * (first + i), 3 * (first + i + 1)));
    const mean = (axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / 3;
    const look = { tint: SOLID, roof: [mean(0), mean(1), Math.max(...corners.map((c) => c[2]))] };
    for (const corner of corners) faces.add(corner, corner[2], look, 0.45 + 0.8 * shades[first]);
  }
}

export class Obstacles {
  constructor(blocks, meshes, middle, size) {
    this.blocks = blocks;
    this.count = blocks.endless.length;
    this.uniforms = {
      reach: { value: 0.75 * size },
      middle: { value: middle },
      watched: { value: new Vector3() },
      isWatching: { value: false },
    };
    const [faces, edges] = [new Vertices(), new Vertices()];
    for (let block = 0; block < this.count; block++) this.#addBlock(block, faces, edges);
    addTriangles(meshes, faces);
    const [solids, outlines] = [faces.geometry(), edges.geometry()];
    this.solid = [
      new Mesh(solids, this.#material(false)),
      new LineSegments(outlines, this.#material(false)),
    ];
    this.glass = [
      new Mesh(solids, this.#material(true)),
      new LineSegments(outlines, this.#material(true)),
    ];
    this.objects = [...this.solid, ...this.glass];
  }

  #material(isGlass) {
    return new ShaderMaterial({
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      uniforms: { ...this.uniforms, isGlass: { value: isGlass } },
      side: DoubleSide,
      transparent: isGlass,
      depthWrite: !isGlass,
      polygonOffset: true, // Faces lie just behind their own edges.
      polygonOffsetFactor: 1,
      polygonOffsetUnits: 1,
    });
  }

  #ring(block) {
    const { corners, first } = this.blocks;
    const corner = (_, i) => corners.subarray(2 * (first[block] + i), 2 * (first[block] + i + 1));
    return Array.from({ length: first[block + 1] - first[block] }, corner);
  }

  #addBlock(block, faces, edges) {
    const { first, walled, heights, endless, brightness } = this.blocks;
    const [bottom, top] = heights.subarray(2 * block, 2 * block + 2);
    const ring = this.#ring(block);
    const mean = (axis) => ring.reduce((sum, corner) => sum + corner[axis], 0) / ring.length;
    const tint = (endless[block] ? ENDLESS : SOLID).map((part) => part * brightness[block]);
    const look = { tint, roof: [mean(0), mean(1), top] };
    ring.forEach((from, i) => {
      const to = ring[(i + 1) % ring.length];
      if (i > 0 && i < ring.length - 1)
        for (const corner of [ring[0], from, to]) faces.add(corner, top, look, 1);
      if (!walled[first[block] + i]) return;
      const shade = 0.68 + 0.2 * Math.cos(Math.atan2(to[1] - from[1], to[0] - from[0]) - 0.6);
      const wall = [
        [from, bottom],
        [to, bottom],
        [to, top],
        [from, bottom],
        [to, top],
        [from, top],
      ];
      for (const [corner, z] of wall) faces.add(corner, z, look, z === top ? shade : 0.5 * shade);
      for (const corner of [from, to]) edges.add(corner, top, look, 1.5);
    });
  }

  /** Every corner of every block. */
  outline() {
    return Array.from({ length: this.count }, (_, block) => {
      const heights = [...this.blocks.heights.subarray(2 * block, 2 * block + 2)];
      return this.#ring(block).flatMap(([x, y]) => heights.map((z) => new Vector3(x, y, z)));
    }).flat();
  }

  /** Turn to glass what hides a point from the camera. With no point, all is solid. */
  clearSightTo(point) {
    if (point) this.uniforms.watched.value.copy(point);
    this.uniforms.isWatching.value = Boolean(point);
    for (const object of this.glass) object.visible = Boolean(point);
  }
}
