// The state that every part of the page shows: the playhead and what is selected.

export class Playback extends EventTarget {
  playing = false;
  rate = 1;
  /** The selected drones. */
  drones = [];
  /** The index of the selected violation, or null. */
  violation = null;
  #request = 0;

  constructor(duration, time) {
    super();
    this.duration = duration;
    this.time = time;
  }

  /** Call `listener` now and after every change. */
  watch(listener) {
    this.addEventListener("change", listener);
    listener();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }

  seek(time) {
    this.time = Math.min(Math.max(time, 0), this.duration);
    this.#changed();
  }

  play() {
    if (this.time >= this.duration) this.time = 0;
    this.playing = true;
    let last = performance.now();
    const advance = () => {
      const now = performance.now();
      // A hidden tab gets no frames. It resumes where it was.
      this.seek(this.time + (Math.min(now - last, 500) / 1000) * this.rate);
      last = now;
      if (this.time >= this.duration) this.pause();
      else this.#request = requestAnimationFrame(advance);
    };
    advance();
  }

  pause() {
    cancelAnimationFrame(this.#request);
    this.playing = false;
    this.#changed();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  select(drones, violation = null) {
    this.drones = drones;
    this.violation = violation;
    this.#changed();
    this.dispatchEvent(new Event("select"));
  }
}
