// The charts. Each is painted once; only its playhead and its readout move.

import { all, element, fixed, keepPainted, themed } from "report/elements.js";

const GUTTER = 30;
const PADDING = 6;
const LINE_COLOURS = ["accent", "second", "good"];

export function connectCharts(playback, charts) {
  all(".chart").forEach((figure, index) => {
    const chart = charts[index];
    const [plot, playhead, output] = [".plot", ".playhead", "output"].map((s) =>
      figure.querySelector(s),
    );
    keepPainted(figure.querySelector("canvas"), (...canvas) =>
      paint(chart, playback.duration, ...canvas),
    );
    plot.onpointerdown = plot.onpointermove = (event) => {
      if (event.type === "pointerdown") plot.setPointerCapture(event.pointerId);
      if (!plot.hasPointerCapture(event.pointerId)) return;
      const { left, width } = plot.getBoundingClientRect();
      playback.seek(((event.clientX - left) / width) * playback.duration);
    };
    playback.watch(() => {
      const share = playback.time / playback.duration;
      playhead.style.left = `${100 * share}%`;
      output.replaceChildren(...readout(chart, share));
    });
  });
}

function readout({ lines, unit }, share) {
  const parts = lines.map(({ label, values, limit }, index) => {
    const name = element("small", label && `${label} `);
    name.style.color = themed(LINE_COLOURS[index]);
    const value = values[Math.round(share * (values.length - 1))] * (limit < 0 ? -1 : 1);
    return element("span", name, fixed(value, Math.abs(value) < 20 ? 2 : 1));
  });
  return [...parts, element("small", ` ${unit}`)];
}

function paint({ lines, limits, range, knee, breaches }, duration, context, width, height) {
  const warp = knee ? (value) => Math.asinh(value / knee) : (value) => value;
  const [low, high] = range.map(warp);
  const x = (share) => GUTTER + share * (width - GUTTER);
  const y = (value) =>
    height - PADDING - ((warp(value) - low) / (high - low || 1)) * (height - 2 * PADDING);

  for (const [begin, end] of breaches) {
    context.rect(x(begin / duration) - 1, 0, x(end / duration) - x(begin / duration) + 2, height);
  }
  context.fillStyle = `${themed("bad")}2c`;
  context.fill();
  paintLevels(context, width, y, [
    ...limits.map((limit) => [limit, themed("caution"), [3, 3]]),
    ...[0, ...range].map((end) => [end, themed("muted"), []]),
  ]);
  lines.forEach(({ values }, index) =>
    paintLine(context, values, x, y, themed(LINE_COLOURS[index])),
  );
}

/** Level lines with their values. A label that would touch an earlier one is left out. */
function paintLevels(context, width, y, levels) {
  context.font = `10px ${getComputedStyle(document.body).fontFamily}`;
  context.textAlign = "right";
  context.textBaseline = "middle";
  const taken = [];
  for (const [value, colour, dashes] of levels) {
    const level = Math.round(y(value)) + 0.5;
    const isFree = taken.every((other) => Math.abs(other - level) > 10);
    if (!isFree && !dashes.length) continue;
    context.strokeStyle = colour + (dashes.length ? "a0" : "28");
    context.setLineDash(dashes);
    context.stroke(new Path2D(`M${GUTTER} ${level}H${width}`));
    context.fillStyle = colour;
    const digits = Math.abs(value) < 100 && !dashes.length ? 2 : 3;
    if (isFree) context.fillText(Number(value.toPrecision(digits)), GUTTER - 5, level);
    taken.push(level);
  }
  context.setLineDash([]);
}

function paintLine(context, values, x, y, colour) {
  const [line, area] = [new Path2D(), new Path2D()];
  values.forEach((value, frame) => {
    if (Number.isNaN(value)) return;
    const across = x(frame / (values.length - 1));
    if (!Number.isFinite(values[frame - 1])) {
      line.moveTo(across - 0.1, y(value));
      area.moveTo(across, y(0));
    }
    line.lineTo(across, y(value));
    area.lineTo(across, y(value));
    if (!Number.isFinite(values[frame + 1])) area.lineTo(across, y(0));
  });
  context.fillStyle = `${colour}16`;
  context.fill(area);
  Object.assign(context, {
    strokeStyle: colour,
    lineWidth: 1.4,
    lineJoin: "round",
    lineCap: "round",
  });
  context.stroke(line);
}
