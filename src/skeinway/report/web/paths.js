// Lines through the scene: the leader's route and whole paths of drones.

import { Line2, LineGeometry, LineMaterial } from "three";

function line(coordinates, options) {
  const material = new LineMaterial({ transparent: true, depthWrite: false, ...options });
  const drawn = new Line2(new LineGeometry().setPositions(coordinates), material);
  return Object.assign(drawn.computeLineDistances(), { renderOrder: 2 });
}

/** A dashed line, faint where an obstacle hides it. `size` is that of the whole flight. */
export function routeLines(coordinates, size) {
  const style = {
    color: 0xffc266,
    linewidth: 1.8,
    dashed: true,
    dashSize: size / 110,
    gapSize: size / 160,
  };
  return [
    line(coordinates, { ...style, opacity: 0.22, depthTest: false }),
    line(coordinates, { ...style, opacity: 0.8 }),
  ];
}

export function pathLine(tracks, drone, options) {
  const points = tracks
    .path(drone, 600)
    .filter((point, i, path) => i < 2 || !point.equals(path[i - 1]));
  return line(
    points.flatMap((point) => point.toArray()),
    { color: 0x5cc8ff, ...options },
  );
}
