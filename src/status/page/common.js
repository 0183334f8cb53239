// Elements, canvases and numbers as text. Whatever a peer wrote only ever becomes a text node.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function get(path, query) {
  const url = query ? `${path}?${new URLSearchParams(query)}` : path;
  const response = await fetch(url, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.json();
}

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

// Clears the canvas, for drawing in CSS pixels at the screen's density.
export function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export const whole = (value) => Math.round(value).toLocaleString("en");

const short = (value) => String(Number(value.toPrecision(3)));

function scaled(value, units) {
  let step = 0;
  for (; value >= 999.5 && step < units.length - 1; step++) value /= 1000;
  return short(value) + units[step];
}

export const count = (value) => scaled(value, ["", "k", "M", "G"]);
export const bytes = (value) => scaled(value, [" B", " kB", " MB", " GB", " TB", " PB"]);
export const bitRate = (perSecond) => scaled(perSecond * 8, [" b/s", " kb/s", " Mb/s", " Gb/s"]);
export const milliseconds = (value) => scaled(Math.round(value * 10) / 10, [" ms", " s"]);

export function duration(seconds) {
  for (const [size, unit] of [[86400, "d"], [3600, "h"], [60, "min"]]) {
    if (seconds >= 2 * size) return `${Math.floor(seconds / size)} ${unit}`;
  }
  return `${Math.floor(seconds)} s`;
}
