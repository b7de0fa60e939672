// The play button, the timeline with its cues, the speed, and their keys.

import { all, keepPainted, markCurrent, one, themed } from "report/elements.js";

export function connectTransport(playback, violations) {
  const [play, scrub, time] = [one("#play"), one("#scrub"), one("#time")];
  const cues = all("[data-cue]");
  play.onclick = () => playback.toggle();
  scrub.oninput = () => playback.seek(scrub.valueAsNumber);
  one("#rate").onchange = (event) => (playback.rate = Number(event.target.value));
  for (const cue of cues) cue.onclick = () => playback.seek(Number(cue.dataset.cue));
  document.onkeydown = (event) => onKey(playback, event);

  playback.watch(() => {
    play.ariaPressed = playback.playing;
    scrub.value = playback.time;
    scrub.style.setProperty("--played", `${(100 * playback.time) / playback.duration}%`);
    scrub.ariaValueText = time.value = clock(playback.time);
    const current = cues.findLast((cue) => Number(cue.dataset.cue) <= playback.time);
    for (const cue of cues) markCurrent(cue, cue === current);
    one("#cue").value = current?.textContent ?? "";
  });

  keepPainted(one("#breaches"), (context, width, height) => {
    context.fillStyle = themed("bad");
    const scale = width / playback.duration;
    for (const { start, end } of violations) {
      context.fillRect(start * scale - 1, 0, (end - start) * scale + 2, height);
    }
  });
}

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

function onKey(playback, event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const step = event.shiftKey ? 0.1 : 1;
  if (event.key === " " && !event.target.closest("button, summary, select")) playback.toggle();
  else if (event.key === "ArrowLeft") playback.seek(playback.time - step);
  else if (event.key === "ArrowRight") playback.seek(playback.time + step);
  else if (event.key === "Escape") playback.select([]);
  else return;
  event.preventDefault();
}
