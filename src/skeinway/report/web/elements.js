// Small helpers for the page's elements.

export const one = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];

/** An element with children. Strings become text, never markup. */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** A colour of the style sheet. */
export function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** Call `paint(context, width, height)`, in CSS pixels, whenever a canvas changes size. */
export function keepPainted(canvas, paint) {
  new ResizeObserver(() => {
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    paint(context, width, height);
  }).observe(canvas);
}

/** A number to so many decimals, never as "-0.0". */
export function fixed(value, decimals) {
  return Number.isFinite(value) ? (Number(value.toFixed(decimals)) + 0).toFixed(decimals) : "–";
}

export function markCurrent(target, isCurrent) {
  target.ariaCurrent = isCurrent ? "true" : null;
}
