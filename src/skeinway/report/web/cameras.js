// The cameras. Orbit and top hold the whole flight; audience and follow move with the playhead.

import { Box3, OrbitControls, PerspectiveCamera, Vector3 } from "three";

const UP = new Vector3(0, 0, 1);
const EYE_HEIGHT = 1.7;
const PARKED = 0.05;
const MARGIN = 1.22;

const radians = (degrees) => (degrees * Math.PI) / 180;
const boxOf = (points) => new Box3().setFromPoints(points);
const middleOf = (points) => boxOf(points).getCenter(new Vector3());

/** The way to a camera that stands so many degrees west of south and above the level. */
function bearing(west, above) {
  const [turn, tilt] = [radians(west), radians(above)];
  return new Vector3(
    -Math.sin(turn) * Math.cos(tilt),
    -Math.cos(turn) * Math.cos(tilt),
    Math.sin(tilt),
  );
}

export class Cameras {
  mode = null;
  camera = new PerspectiveCamera();

  /**
   * `whole` outlines what the wide views hold, and `tilt` is how many degrees they look down.
   * Nothing is framed tighter than `closest` metres.
   */
  constructor(canvas, tracks, { whole, size, closest, tilt }) {
    Object.assign(this, { tracks, whole, size, closest, tilt });
    this.camera.up.copy(UP);
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.maxDistance = 30 * size;
    this.controls.minDistance = closest / 10;
  }

  /** Switch to a mode. `drones` are those to follow; none means the fleet. */
  choose(mode, time, drones) {
    this.mode = mode;
    this.controls.enableZoom = mode !== "audience";
    this.controls.enableRotate = mode !== "top";
    this.controls.enablePan = mode === "orbit" || mode === "top";
    if (mode === "orbit") this.#frame(this.whole, bearing(14, this.tilt), 24);
    if (mode === "top") this.#frame(this.whole, bearing(0, 89.99), 8);
    if (mode === "follow")
      this.#frame(this.#followed(time, drones), bearing(24, this.tilt), 40, 2.4);
    if (mode === "audience") this.camera.position.copy(this.controls.target).add(bearing(0, 0));
    this.track(time, drones, 1);
  }

  /** Keep up with the playhead. The audience's gaze moves by the share `haste` of the way. */
  track(time, drones, haste) {
    const { camera, controls } = this;
    if (this.mode === "follow") {
      const shift = middleOf(this.#followed(time, drones)).sub(controls.target);
      controls.target.add(shift);
      camera.position.add(shift);
    }
    if (this.mode === "audience") this.#watch(this.#followed(time, []), haste);
    camera.position.z = Math.max(camera.position.z, 0.05);
    camera.lookAt(controls.target);
    const distance = camera.position.distanceTo(controls.target);
    Object.assign(camera, { near: distance / 50, far: 4 * distance + 20 * this.size });
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  /** The angle from north to the way that the camera faces, anticlockwise. */
  get heading() {
    const way = this.controls.target.clone().sub(this.camera.position);
    return Math.atan2(-way.x, way.y);
  }

  #followed(time, drones) {
    const points = this.tracks.points(time);
    if (drones.length) return drones.map((drone) => points[drone]);
    const aloft = points.filter((point) => point.z > PARKED);
    return aloft.length ? aloft : points;
  }

  /** Look from a direction, from just far enough to hold the points. */
  #frame(points, direction, fov, margin = MARGIN) {
    const right = UP.clone().cross(direction).normalize();
    const above = direction.clone().cross(right);
    const seen = points.map(
      (point) => new Vector3(point.dot(right), point.dot(above), point.dot(direction)),
    );
    const middle = middleOf(seen);
    const upward = Math.tan(radians(fov / 2)) / margin;
    let distance = this.closest / upward;
    for (const [axis, slope] of [
      ["x", upward * this.camera.aspect],
      ["y", upward],
    ]) {
      // The two sides of the field of view, each pushed in until it touches a point.
      const [high, low] = [1, -1].map((side) =>
        seen.reduce(
          (most, point) => Math.max(most, side * point[axis] + slope * (point.z - middle.z)),
          -Infinity,
        ),
      );
      middle[axis] = (high - low) / 2;
      distance = Math.max(distance, (high + low) / (2 * slope));
    }
    const target = this.controls.target.copy(right).multiplyScalar(middle.x);
    target.addScaledVector(above, middle.y).addScaledVector(direction, middle.z);
    this.camera.position.copy(target).addScaledVector(direction, distance);
    this.camera.fov = fov;
  }

  /** Face the figure from the ground, on the present heading, far enough back not to distort it. */
  #watch(points, haste) {
    const { heading } = this;
    for (const point of points) point.applyAxisAngle(UP, -heading);
    const box = boxOf(points);
    const [middle, extent] = [box.getCenter(new Vector3()), box.getSize(new Vector3())];
    const back = Math.max(3.2 * box.max.z, 1.5 * extent.x, 4 * this.closest) + extent.y / 2;
    const eye = new Vector3(middle.x, middle.y - back, Math.min(EYE_HEIGHT, this.closest / 2));
    const ahead = middle.clone().sub(eye).normalize();
    const above = new Vector3(0, -ahead.z, ahead.y);
    let slope = this.closest / back;
    for (const point of points) {
      const depth = point.sub(eye).dot(ahead);
      slope = Math.max(
        slope,
        Math.abs(point.x) / this.camera.aspect / depth,
        Math.abs(point.dot(above)) / depth,
      );
    }
    const fov = (2 * Math.atan(1.2 * MARGIN * slope) * 180) / Math.PI;
    this.camera.position.lerp(eye.applyAxisAngle(UP, heading), haste);
    this.controls.target.lerp(middle.applyAxisAngle(UP, heading), haste);
    this.camera.fov += (fov - this.camera.fov) * haste;
  }
}
