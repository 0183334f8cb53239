// One or two series of a value a second, with the latest values above them.
import { colour, duration, element, freshContext } from "./common.js";

const COLOURS = ["first", "second"];
const LEAST_SPAN = 30;
const TOP = 18;
const BOTTOM = 15;

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 1.5, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value);
}

function drawAxes(context, width, floor, topLabel, span) {
  context.fillStyle = colour("line");
  context.fillRect(0, TOP, width, 1);
  context.fillRect(0, floor, width, 1);
  context.fillStyle = colour("quiet");
  context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  context.fillText(topLabel, 0, TOP - 4);
  context.fillText(`${duration(span)} ago`, 0, floor + BOTTOM - 2);
  context.textAlign = "right";
  context.fillText("now", width, floor + BOTTOM - 2);
}

// A null is a second with nothing to measure, and leaves a gap.
function runsOf(values, x, y) {
  const runs = [[]];
  values.forEach((value, index) => {
    if (value === null) runs.push([]);
    else runs.at(-1).push([x(values.length - 1 - index), y(value)]);
  });
  return runs.filter((run) => run.length > 0);
}

function drawRun(context, points, floor, name) {
  context.beginPath();
  context.moveTo(points[0][0] - 0.1, points[0][1]); // so that a lone point shows
  for (const point of points) context.lineTo(...point);
  context.strokeStyle = context.fillStyle = colour(name);
  context.lineWidth = 1.5;
  context.lineJoin = context.lineCap = "round";
  context.stroke();
  context.lineTo(points.at(-1)[0], floor);
  context.lineTo(points[0][0], floor);
  context.globalAlpha = 0.1;
  context.fill();
  context.globalAlpha = 1;
}

// `series` maps each name in the status to its label. Returns the function that shows a status.
export function chart(figure, format, series) {
  const latest = element("div", { className: "values" });
  const canvas = element("canvas", { ariaHidden: true });
  figure.append(latest, canvas);
  return (status) => {
    latest.replaceChildren(...Object.entries(series).map(([name, label]) =>
      element("span", {}, status[name] === null ? "–" : format(status[name]),
        element("small", {}, label))));
    const lines = Object.keys(series).map((name) => status.history[name]);
    const span = Math.max(LEAST_SPAN, lines[0].length);
    const top = roundUp(Math.max(1, ...lines.flat()));
    const width = canvas.clientWidth;
    const floor = canvas.clientHeight - BOTTOM;
    const context = freshContext(canvas);
    drawAxes(context, width, floor, format(top), span);
    const x = (age) => width * (1 - age / (span - 1));
    const y = (value) => floor - ((floor - TOP) * value) / top;
    lines.forEach((values, index) => {
      for (const run of runsOf(values, x, y)) drawRun(context, run, floor, COLOURS[index]);
    });
  };
}
