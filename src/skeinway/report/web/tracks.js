// Where each drone is, and in what colour, at any time.

import { Vector3 } from "three";
import { coloursFrom, positionsFrom } from "report/unpacking.js";

export class Tracks {
  constructor(data) {
    this.drones = data.names.length;
    this.frames = data.frames;
    this.duration = data.duration;
    this.step = data.duration / (data.frames - 1);
    this.positions = positionsFrom(data.positions, data.frames);
    this.colours = coloursFrom(data.colours, data.frames);
  }

  /** The share of the way between two frames, and where the four frames round a time begin. */
  #around(time) {
    const last = this.frames - 1;
    const place = Math.min(Math.max(time / this.step, 0), last);
    const frame = Math.floor(place);
    const begin = (offset) => Math.min(Math.max(frame + offset, 0), last) * this.drones * 3;
    return [place - frame, begin(-1), begin(0), begin(1), begin(2)];
  }

  /** Fill `out` with the positions of the drones from `first` on, by a Catmull-Rom spline. */
  positionsAt(time, out = new Float32Array(this.drones * 3), first = 0) {
    const [s, a, b, c, d] = this.#around(time);
    const p = this.positions.subarray(first * 3);
    const [before, after] = [(-s * (1 - s) ** 2) / 2, (-s * s * (1 - s)) / 2];
    const ease = s * s * (3 - 2 * s);
    for (let i = 0; i < out.length; i++) {
      const [from, to] = [p[b + i], p[c + i]];
      out[i] = from + ease * (to - from) + before * (p[a + i] - to) + after * (p[d + i] - from);
    }
    return out;
  }

  /** Fill `out` with every drone's red, green and blue, from 0 to 1. */
  coloursAt(time, out = new Float32Array(this.drones * 3)) {
    const [s, , b, c] = this.#around(time);
    for (let i = 0; i < out.length; i++) {
      out[i] = ((1 - s) * this.colours[b + i] + s * this.colours[c + i]) / 255;
    }
    return out;
  }

  position(drone, time) {
    return new Vector3().fromArray(this.positionsAt(time, new Float32Array(3), drone));
  }

  velocity(drone, time) {
    const [early, late] = [
      Math.max(time - this.step, 0),
      Math.min(time + this.step, this.duration),
    ];
    return this.position(drone, late)
      .sub(this.position(drone, early))
      .divideScalar(late - early);
  }

  /** One drone's whole path, as at most `most` points. */
  path(drone, most = 1000) {
    const count = Math.min(this.frames, most);
    return Array.from({ length: count }, (_, i) =>
      this.position(drone, (this.duration * i) / (count - 1)),
    );
  }

  /** Points that outline the whole flight. */
  outline() {
    const count = Math.min(this.frames, Math.max(Math.floor(30000 / this.drones), 20));
    return Array.from({ length: count }, (_, i) =>
      this.points((this.duration * i) / (count - 1)),
    ).flat();
  }

  points(time) {
    const flat = this.positionsAt(time);
    return Array.from({ length: this.drones }, (_, drone) =>
      new Vector3().fromArray(flat, drone * 3),
    );
  }
}
