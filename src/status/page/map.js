// The world with a dot for each cell that holds a receiver. x is longitude, y degrees south.
import { colour, freshContext } from "./common.js";

const NORTH = -80;
const SOUTH = 57;
const STRETCH = 1.22; // of y: true shapes at 35°, near where most receivers are
const MAX_ZOOM = 32;

const clamp = (value, least, most) =>
  least > most ? (least + most) / 2 : Math.min(most, Math.max(least, value));

// A regional relay opens on its region.
function viewAround(sites) {
  const [[south, north], [west, east]] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((pick) => sites.reduce((most, site) => pick(most, site[axis]), sites[0][axis])));
  const zoom = 0.6 * Math.min(360 / (east - west), (SOUTH - NORTH) / (north - south));
  return { x: (west + east) / 2, y: -(south + north) / 2, zoom: clamp(zoom, 1, MAX_ZOOM / 2) };
}

export class WorldMap {
  view = { x: 0, y: 0, zoom: 1 };
  sites = [];

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.move()).observe(canvas);
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.pan(-event.movementX, -event.movementY);
    };
    canvas.ondblclick = (event) => {
      const [x, y] = [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
      this.zoomBy(2);
      this.pan(x, y);
    };
  }

  get scale() {
    return (this.view.zoom * this.canvas.clientWidth) / 360;
  }

  setOutline({ path, units_per_degree: units }) {
    this.outline = { path: new Path2D(path), units };
    this.move();
  }

  // Each site is [lat, lon, receivers, of which arriving].
  setSites(sites) {
    const first = this.sites.length === 0 && sites.length > 0 && this.view.zoom === 1;
    this.sites = sites;
    this.move(first ? viewAround(sites) : {});
  }

  mark(lat, lon) {
    this.marked = [lat, lon];
    this.move({ x: lon, y: -lat, zoom: Math.max(this.view.zoom, 8) });
  }

  zoomBy(factor) {
    this.move({ zoom: clamp(this.view.zoom * factor, 1, MAX_ZOOM) });
  }

  pan(x, y) {
    this.move({ x: this.view.x + x / this.scale, y: this.view.y + y / this.scale / STRETCH });
  }

  move(change = {}) {
    const view = Object.assign(this.view, change);
    const halfHeight = this.canvas.clientHeight / 2 / this.scale / STRETCH;
    view.x = clamp(view.x, -180 + 180 / view.zoom, 180 - 180 / view.zoom);
    view.y = clamp(view.y, NORTH + halfHeight, SOUTH - halfHeight);
    this.canvas.classList.toggle("zoomed", view.zoom > 1);
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { view, scale, canvas: { clientWidth: width, clientHeight: height } } = this;
    const project = (lat, lon) =>
      [width / 2 + (lon - view.x) * scale, height / 2 - (lat + view.y) * scale * STRETCH];
    const context = freshContext(this.canvas);
    if (this.outline) this.drawOutline(context, project(0, 0));
    const crowding = clamp(Math.log10(this.sites.length + 1) - 1, 0, 3);
    const radius = (3.2 - 0.75 * crowding) * clamp(Math.sqrt(scale / 2.4), 0.6, 2.5);
    context.globalAlpha = 0.95 - 0.1 * crowding;
    for (const arriving of [false, true]) {
      context.fillStyle = colour(arriving ? "good" : "bad");
      for (const [lat, lon, , heard] of this.sites) {
        const [x, y] = project(lat, lon);
        if (heard > 0 !== arriving || x < 0 || y < 0 || x > width || y > height) continue;
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
    if (this.marked) this.drawMark(context, project(...this.marked));
  }

  drawOutline(context, origin) {
    const unit = this.scale / this.outline.units;
    context.save();
    context.transform(unit, 0, 0, unit * STRETCH, ...origin);
    context.fillStyle = colour("land");
    context.strokeStyle = colour("border");
    context.lineWidth = 0.6 / unit;
    context.lineJoin = "round";
    context.fill(this.outline.path);
    context.stroke(this.outline.path);
    context.restore();
  }

  drawMark(context, point) {
    context.globalAlpha = 1;
    context.strokeStyle = colour("first");
    context.lineWidth = 3;
    context.beginPath();
    context.arc(...point, 10, 0, 2 * Math.PI);
    context.stroke();
  }
}
