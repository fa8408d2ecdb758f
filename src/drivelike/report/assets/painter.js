// One order of the stops, painted on a canvas.

const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const [INK, FAINT, LEG, DIFFERS, LATE, FLAGGED] = ["ink", "faint", "leg", "differs", "late", "flagged"].map(theme);
const BADGE_RADIUS = 10;
const DOT_RADIUS = 3.4;
/** With more stops in sight than this, numbers and arrows would hide the routes. */
const CROWD = 350;
const MOST_NAMED_ROUTES = 24;

/** Andrew's monotone chain. */
function convexHull(points) {
  const turnsLeft = ([ax, ay], [bx, by], [cx, cy]) => (bx - ax) * (cy - ay) > (by - ay) * (cx - ax);
  const half = (sorted) => sorted.reduce((chain, point) => {
    while (chain.length > 1 && !turnsLeft(chain.at(-2), chain.at(-1), point)) chain.pop();
    chain.push(point);
    return chain;
  }, []);
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(sorted), ...half(sorted.toReversed())];
}

/** Of two labels, each given by its centre and half its width. */
const overlaps = ([x, y, half], [otherX, otherY, otherHalf]) => Math.abs(x - otherX) < half + otherHalf && Math.abs(y - otherY) < 20;

class Painter {
  /** Where the stops in sight were last painted. */
  spots = new Map();
  #pen;
  #camera;
  #isCrowded = false;

  constructor(canvas, camera) {
    this.#pen = canvas.getContext("2d");
    this.#camera = camera;
  }

  /** `marked` are the stops to ring: the chosen one, and the one that is pointed at. */
  paint(scene, side, tiles, marked) {
    this.#clear();
    this.spots.clear();
    if (!scene?.framed.length) return this.#label("No stops to draw", this.#camera.middle, FAINT);
    this.#faded(0.6, () => tiles?.paint(this.#pen, this.#camera));
    const inSight = (stops) => stops.filter(({ point }) => this.#camera.sees(this.#camera.toScreen(point), -60));
    const stops = inSight(side.stops);
    this.#isCrowded = stops.length > CROWD;
    for (const stop of stops) this.spots.set(stop, this.#spotOf(stop));

    this.#faded(0.22, () => inSight(scene.background).forEach((stop) => this.#mark(stop, this.#spotOf(stop), DOT_RADIUS)));
    for (const zone of scene.zones) this.#zone(zone);
    for (const leg of side.legs) this.#leg(leg);
    this.#stops(stops, marked, scene.depots.map((depot) => this.#depot(depot, scene.depots.length > 1)));
    if (side === scene.proposed && scene.row.members && side.trips.length <= MOST_NAMED_ROUTES) this.#names(side.trips);
    this.#scaleBar();
  }

  #spotOf({ point, offset: [dx, dy] = [0, 0] }) {
    const [[x, y], spread] = [this.#camera.toScreen(point), this.#isCrowded ? 0.3 : 1];
    return [x + spread * dx, y + spread * dy];
  }

  #clear() {
    const pen = this.#pen;
    [pen.canvas.width, pen.canvas.height] = this.#camera.size.map((pixels) => pixels * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { lineJoin: "round", lineCap: "round", textAlign: "center", textBaseline: "middle" });
  }

  /** The hull, widened by a rounded margin. */
  #zone({ hull, colour }) {
    const pen = this.#pen;
    const spots = hull.map((point) => this.#camera.toScreen(point));
    const rim = spots.flatMap(([x, y]) => Array.from({ length: 24 }, (_, step) =>
      [x + 14 * Math.cos((step * Math.PI) / 12), y + 14 * Math.sin((step * Math.PI) / 12)]));
    this.#trace(convexHull(rim));
    pen.fillStyle = colour;
    this.#faded(0.15, () => pen.fill());
  }

  #leg({ atDepot, differs, colour, ...ends }) {
    const [pen, from, to] = [this.#pen, this.#spotOf(ends.from), this.#spotOf(ends.to)];
    const isBeside = (size, axis) => Math.max(from[axis], to[axis]) < 0 || Math.min(from[axis], to[axis]) > size;
    if (this.#camera.size.some(isBeside) || (atDepot && this.#isCrowded)) return;
    pen.strokeStyle = pen.fillStyle = colour ?? (atDepot ? FAINT : differs ? DIFFERS : LEG);
    pen.lineWidth = atDepot || this.#isCrowded ? 1 : differs ? 2 : 1.6;
    pen.setLineDash(atDepot ? [3, 5] : []);
    this.#trace([from, to]);
    pen.stroke();
    pen.setLineDash([]);

    const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (length < 2 * BADGE_RADIUS + 9 || this.#isCrowded) return;
    // The middle of a leg to a far depot is out of sight, so its arrow stays by the stop.
    const near = Math.min(length / 2, atDepot ? 32 : Infinity);
    const along = atDepot === "leaving" ? length - near : near;
    const [dx, dy] = [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
    const corner = (ahead, aside) =>
      [from[0] + (along + ahead) * dx - aside * dy, from[1] + (along + ahead) * dy + aside * dx];
    this.#trace([corner(4.5, 0), corner(-3.5, 3.6), corner(-3.5, -3.6)]);
    pen.fill();
  }

  /** Stops get their number where there is room for it, the most telling first. The rest are dots. */
  #stops(stops, marked, depotTags) {
    const isMarked = (stop) => marked.some((own) => own === stop || own.twin === stop);
    const radiusOf = ({ number }) => BADGE_RADIUS + (number > 99 ? 2 * String(number).length - 3 : 0);
    const numbered = [];
    const isOnTag = (stop) => depotTags.some((tag) => overlaps(tag, [...this.spots.get(stop), BADGE_RADIUS]));
    const hasRoom = (stop) => (stop.offset || !isOnTag(stop)) && numbered.every((other) => {
      const [[x, y], [otherX, otherY]] = [this.spots.get(stop), this.spots.get(other)];
      return Math.hypot(x - otherX, y - otherY) > radiusOf(stop) + radiusOf(other) + 2;
    });
    Object.assign(this.#pen, { strokeStyle: FAINT, lineWidth: 1 });
    for (const stop of stops.filter(({ offset }) => offset)) {
      this.#trace([this.#camera.toScreen(stop.point), this.spots.get(stop)]);
      this.#pen.stroke();
    }
    for (const stop of split(stops, isMarked).flat()) {
      if (isMarked(stop) || (!this.#isCrowded && hasRoom(stop))) numbered.push(stop);
      else this.#mark(stop, this.spots.get(stop), this.#isCrowded ? 2.6 : DOT_RADIUS);
    }
    for (const stop of numbered.toReversed()) {
      this.#mark(stop, this.spots.get(stop), radiusOf(stop));
      this.#label(stop.done ? "✓" : stop.unordered ? "?" : stop.number, this.spots.get(stop), stop.done ? INK : "#fff", "bold 11px");
    }
    for (const stop of stops) {
      const [spot, radius] = [this.spots.get(stop), numbered.includes(stop) ? radiusOf(stop) : DOT_RADIUS];
      if (stop.late || stop.flag) this.#ring(spot, radius + 3, stop.late ? LATE : FLAGGED, 2.5);
      if (isMarked(stop)) this.#ring(spot, radius + 6.5, INK, 2);
    }
  }

  /** That of a stop which is done is hollow. */
  #mark({ mark, done, colour = colourOf(mark) }, [x, y], radius) {
    const [fillStyle, strokeStyle] = done ? ["#fff", colour] : [colour, "#fff"];
    const pen = Object.assign(this.#pen, { fillStyle, strokeStyle, lineWidth: 1.2 });
    const outline = outlineOf(mark);
    if (outline === SHAPES[0]) {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    } else this.#trace(outline.map(([dx, dy]) => [x + radius * dx, y + radius * dy]));
    pen.closePath();
    pen.fill();
    if (done || !this.#isCrowded) pen.stroke();
  }

  /** Each route's name goes beyond its farthest stop in sight. */
  #names(trips) {
    const { middle } = this.#camera;
    const taken = Array.from(this.spots.values(), (spot) => [...spot, BADGE_RADIUS]);
    for (const { row, stops } of trips.filter((trip) => trip.row.kind === "route")) {
      const away = ([x, y]) => Math.hypot(x - middle[0], y - middle[1]);
      const half = textWidth(row.shortName, "bold 11px") / 2 + 6;
      const isClear = (spot) => !taken.some((other) => overlaps(other, [...spot, half]));
      const spots = stops.map((stop) => this.spots.get(stop)).filter(Boolean).sort((a, b) => away(b) - away(a));
      const beside = ([x, y]) => [[x, y - 23], [x, y + 23], [x + half + 14, y], [x - half - 14, y]].sort((a, b) => away(b) - away(a));
      const spot = spots.slice(0, 8).flatMap(beside).find(([x, y]) =>
        this.#camera.sees([x - half, y - 9], 2) && this.#camera.sees([x + half, y + 9], 2) && isClear([x, y]));
      if (spot) taken.push(this.#tag(row.shortName, spot, colourOf(row.mark)));
    }
  }

  /** A depot that is out of sight shows at the edge, in its direction. */
  #depot({ id, point }, isNamed) {
    const [inset, name] = [12, isNamed ? id : "Depot"];
    const { middle } = this.#camera;
    const offset = this.#camera.toScreen(point).map((value, axis) => value - middle[axis]);
    const reach = Math.min(1, ...offset.map((value, axis) => (middle[axis] - inset) / Math.abs(value)));
    const [x, y] = offset.map((value, axis) => middle[axis] + reach * value);
    const km = Math.hypot(...offset) * this.#camera.kmPerPixel;
    return this.#tag(reach < 1 ? `${name} ${distance(km)}` : name, [x, y], INK);
  }

  #tag(text, [x, y], colour) {
    const pen = this.#pen;
    const half = textWidth(text, "bold 11px") / 2 + 6;
    const centre = clamp(x, half + 3, this.#camera.size[0] - half - 3);
    pen.fillStyle = colour;
    pen.beginPath();
    pen.roundRect(centre - half, y - 9, 2 * half, 18, 4);
    pen.fill();
    this.#label(text, [centre, y], "#fff", "bold 11px");
    return [centre, y, half];
  }

  #scaleBar() {
    const { kmPerPixel } = this.#camera;
    const unit = 10 ** Math.floor(Math.log10(80 * kmPerPixel));
    const km = unit * [5, 2, 1].find((step) => step * unit <= 80 * kmPerPixel);
    const end = 10 + km / kmPerPixel;
    Object.assign(this.#pen, { strokeStyle: FAINT, lineWidth: 1 });
    this.#trace([[10, 12], [10, 8], [end, 8], [end, 12]]);
    this.#pen.stroke();
    this.#label(distance(km), [(10 + end) / 2, 19], FAINT, "11px");
  }

  #trace(spots) {
    this.#pen.beginPath();
    for (const [x, y] of spots) this.#pen.lineTo(x, y);
  }

  #ring([x, y], radius, strokeStyle, lineWidth) {
    const pen = Object.assign(this.#pen, { strokeStyle, lineWidth });
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  #label(text, [x, y], fillStyle, size = "13px") {
    Object.assign(this.#pen, { fillStyle, font: `${size} ${FONT}` }).fillText(text, x, y + 0.5);
  }

  #faded(alpha, paint) {
    this.#pen.globalAlpha = alpha;
    paint();
    this.#pen.globalAlpha = 1;
  }
}
