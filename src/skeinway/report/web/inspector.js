// The card of each selected drone, and the list of violations.

import { all, element, fixed, markCurrent, one } from "report/elements.js";

export function connectViolations(playback, violations) {
  const buttons = all("[data-violation]");
  buttons.forEach((button, index) => {
    button.onclick = () => {
      playback.pause();
      playback.seek(violations[index].time);
      playback.select(violations[index].drones, index);
    };
  });
  playback.addEventListener("select", () => {
    buttons.forEach((button, index) => markCurrent(button, index === playback.violation));
  });
}

export function connectInspector(playback, tracks, data) {
  const inspector = one("#inspector");
  playback.watch(() => {
    inspector.hidden = !playback.drones.length;
    inspector.replaceChildren(
      ...playback.drones.map((drone) => card(drone, playback.time, tracks, data)),
    );
  });
}

function card(drone, time, tracks, { names, centre, ground, violations, isTimed }) {
  const points = tracks.points(time);
  const [here, velocity] = [points[drone], tracks.velocity(drone, time)];
  const rows = {
    "East, north": `${fixed(here.x + centre[0], 1)}, ${fixed(here.y + centre[1], 1)} m`,
    [ground.shades.length ? "Above the origin" : "Altitude"]: `${fixed(here.z + centre[2], 1)} m`,
  };
  if (isTimed) {
    rows.Speed = `${fixed(Math.hypot(velocity.x, velocity.y), 1)} m/s`;
    rows.Climb = `${fixed(velocity.z, 1)} m/s`;
  }
  if (isTimed && tracks.drones > 1) {
    const gaps = points.map((point, other) =>
      other === drone ? Infinity : point.distanceTo(here),
    );
    const least = Math.min(...gaps);
    rows.Nearest = `${names[gaps.indexOf(least)]}, ${fixed(least, 2)} m`;
  }
  if (violations.length)
    rows.Violations = violations.filter((each) => each.drones.includes(drone)).length;
  const swatch = element("i");
  const colour = [...tracks.coloursAt(time).subarray(drone * 3, drone * 3 + 3)];
  swatch.style.background = `rgb(${colour.map((part) => Math.round(part * 255))})`;
  const entries = Object.entries(rows).flatMap(([name, value]) => [
    element("dt", name),
    element("dd", value),
  ]);
  return element("section", element("h3", swatch, names[drone]), element("dl", ...entries));
}
