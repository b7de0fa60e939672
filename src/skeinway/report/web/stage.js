// The 3D view: it puts the scene together, draws it when something changes, and takes clicks.

import { Box3, ColorManagement, LinearSRGBColorSpace, Scene, Vector3, WebGLRenderer } from "three";
import { backdrop } from "report/backdrop.js";
import { Cameras } from "report/cameras.js";
import { Drones } from "report/drones.js";
import { all, element, one } from "report/elements.js";
import { ground } from "report/ground.js";
import { Obstacles } from "report/obstacles.js";
import { pathLine, routeLines } from "report/paths.js";
import { Traffic } from "report/traffic.js";
import { zoneObjects } from "report/zones.js";

/** Up to this many drones, every whole path is drawn with the trails. */
const FEW_DRONES = 12;
const CLICK_REACH = 16;
const MOST_MARKERS = 40;

export class Stage {
  #isDue = false;
  #isMoved = false;
  #selectedPaths = [];

  constructor(canvas, playback, tracks, data) {
    Object.assign(this, { canvas, playback, tracks, data });
    ColorManagement.enabled = false;
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.outputColorSpace = LinearSRGBColorSpace;
    this.#build();
    this.#listen();
    this.#look("orbit");
  }

  #build() {
    const { tracks, data } = this;
    const outline = tracks.outline();
    const box = new Box3().setFromPoints(outline);
    const middle = box.getCenter(new Vector3());
    const size = Math.max(box.getSize(new Vector3()).length(), 4 * data.gap);
    this.obstacles = new Obstacles(data.blocks, data.meshes, middle, size);
    this.drones = new Drones(tracks, data);
    const pathCount = tracks.drones <= FEW_DRONES ? tracks.drones : 0;
    const faint = { linewidth: 1.2, opacity: 0.5 / pathCount ** 0.4 };
    this.paths = Array.from({ length: pathCount }, (_, drone) => pathLine(tracks, drone, faint));
    this.traffic = new Traffic(data.traffic, data.duration);
    this.paths.push(...this.traffic.paths);
    this.routes = data.routes.flatMap((route) => routeLines(route, size));
    this.zones = data.zones.flatMap(zoneObjects);
    this.scene = new Scene().add(
      backdrop(middle, data.ground.shades.length ? 1e-3 : size, data.gridCell),
      ...ground(data.ground, data.centre[2]),
      ...this.obstacles.objects,
      ...this.zones,
      ...this.traffic.objects,
      ...this.drones.objects,
      ...this.paths,
      ...this.routes,
    );
    const { isBuiltUp, tilt } = data;
    const near = isBuiltUp
      ? []
      : this.obstacles.outline().filter((point) => box.distanceToPoint(point) < size / 2);
    const whole = [...outline, ...near, middle.clone().setZ(0)];
    const closest = (isBuiltUp ? 5 : 3) * data.gap;
    this.cameras = new Cameras(this.canvas, tracks, { whole, size, tilt, closest });
  }

  #listen() {
    const { canvas, playback, cameras } = this;
    for (const button of all("[data-camera]"))
      button.onclick = () => this.#look(button.dataset.camera);
    one("#trails").onclick = ({ target }) => {
      this.drones.trails.visible = !this.drones.trails.visible;
      target.ariaPressed = this.drones.trails.visible;
      this.#redraw();
    };
    let pressed;
    canvas.addEventListener("pointerdown", (event) => (pressed = event));
    canvas.addEventListener("click", (event) => {
      if (Math.hypot(event.x - pressed.x, event.y - pressed.y) < 5)
        playback.select(this.#dronesAt(event));
    });
    cameras.controls.addEventListener("change", () => {
      this.#isMoved = true;
      this.#redraw();
    });
    playback.addEventListener("select", () => this.#showSelection());
    playback.watch(() => this.#redraw());
    new ResizeObserver(() => this.#resize()).observe(canvas);
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    this.renderer.setDrawingBufferSize(width, height, devicePixelRatio);
    this.drones.resize(height, devicePixelRatio);
    this.cameras.camera.aspect = width / height;
    if (!this.#isMoved) this.#look(this.cameras.mode);
    this.#redraw();
  }

  #look(mode) {
    this.#isMoved = false;
    this.cameras.choose(mode, this.playback.time, this.playback.drones);
    for (const button of all("[data-camera]")) button.ariaPressed = button.dataset.camera === mode;
    one(".legend").hidden = mode === "audience";
    this.#redraw();
  }

  #showSelection() {
    for (const path of this.#selectedPaths) {
      path.removeFromParent().geometry.dispose();
      path.material.dispose();
    }
    const style = { linewidth: 1.6, opacity: 0.7, depthTest: false };
    this.#selectedPaths = this.playback.drones.map((drone) => pathLine(this.tracks, drone, style));
    for (const path of this.#selectedPaths) this.scene.add(path);
    if (this.playback.violation !== null) this.#look("follow");
  }

  #redraw() {
    if (!this.#isDue) requestAnimationFrame(() => this.#draw());
    this.#isDue = true;
  }

  #draw() {
    this.#isDue = false;
    const { time, drones, playing, rate } = this.playback;
    const isDiagram = this.cameras.mode !== "audience";
    for (const each of [...this.routes, ...this.zones]) each.visible = isDiagram;
    for (const path of this.paths) path.visible = isDiagram && this.drones.trails.visible;
    this.drones.show(time);
    this.traffic.show(time);
    this.cameras.track(time, drones, playing ? Math.min(0.12 * Math.max(rate, 1), 1) : 1);
    this.obstacles.clearSightTo(
      ["audience", "follow"].includes(this.cameras.mode) && this.cameras.controls.target,
    );
    this.renderer.render(this.scene, this.cameras.camera);
    one("#markers").replaceChildren(...this.#markers());
    one("#compass").style.rotate = `${this.cameras.heading}rad`;
  }

  /** A named ring on each selected drone, and a red one on those that are breaking a limit. */
  #markers() {
    const { time, drones } = this.playback;
    const slack = this.tracks.step / 2;
    const now = this.data.violations.filter(
      ({ start, end }) => start - slack <= time && time <= end + slack,
    );
    const breaking = new Set(now.flatMap((violation) => violation.drones));
    return [...new Set([...drones, ...breaking])].slice(0, MOST_MARKERS).map((drone) => {
      const marker = element(
        "div",
        element("span", drones.includes(drone) ? this.data.names[drone] : ""),
      );
      const { x, y, z } = this.#onScreen(this.tracks.position(drone, time));
      marker.className = breaking.has(drone) ? "marker breaking" : "marker";
      marker.hidden = Math.abs(z) > 1;
      marker.style.translate = `${x}px ${y}px`;
      return marker;
    });
  }

  /** A point in CSS pixels of the canvas. Its z is within -1 to 1 if the camera faces it. */
  #onScreen(point) {
    const { x, y, z } = point.project(this.cameras.camera);
    return point.set(
      ((1 + x) / 2) * this.canvas.clientWidth,
      ((1 - y) / 2) * this.canvas.clientHeight,
      z,
    );
  }

  /** The drone under the pointer, as a list of one or none. */
  #dronesAt({ offsetX, offsetY }) {
    const gaps = this.tracks.points(this.playback.time).map((point) => {
      const { x, y, z } = this.#onScreen(point);
      return Math.abs(z) > 1 ? Infinity : Math.hypot(x - offsetX, y - offsetY);
    });
    const least = Math.min(...gaps);
    return least <= CLICK_REACH ? [gaps.indexOf(least)] : [];
  }
}
