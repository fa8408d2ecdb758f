// One order of a route's stops, painted on a canvas.

const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const [INK, FAINT, LEG, DIFFERS, LATE, FLAGGED] = ["ink", "faint", "leg", "differs", "late", "flagged"].map(theme);
const FONT = getComputedStyle(document.documentElement).fontFamily;
const DEPOT = -1;
const BADGE_RADIUS = 8;
const DOT_RADIUS = 3;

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

class Painter {
  #pen;
  #camera;

  constructor(canvas, camera) {
    this.#pen = canvas.getContext("2d");
    this.#camera = camera;
  }

  paint(scene, side, tiles, focus) {
    this.#clear();
    if (!scene?.located.length) return this.#label("No stops to draw", this.#camera.size.map((n) => n / 2), FAINT);
    this.#faded(0.6, () => tiles?.paint(this.#pen, this.#camera));
    const spots = scene.points.map((point) => point && this.#camera.toScreen(point));
    spots[DEPOT] = scene.depot && this.#camera.toScreen(scene.depot);

    for (const { group, hull } of scene.zones) this.#zone(hull, colourOf(group));
    for (const leg of side.legs) this.#leg(spots[leg.from], spots[leg.to], leg);
    this.#stops(side.visits.filter(({ stop }) => spots[stop] && this.#camera.sees(spots[stop], -20)), spots);
    if (spots[DEPOT]) this.#depot(spots[DEPOT]);
    if (spots[focus]) this.#circle(spots[focus], BADGE_RADIUS + 5, null, INK, 2);
    this.#scaleBar();
  }

  #clear() {
    const pen = this.#pen;
    [pen.canvas.width, pen.canvas.height] = this.#camera.size.map((pixels) => pixels * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { lineJoin: "round", lineCap: "round", textAlign: "center", textBaseline: "middle" });
  }

  /** The hull, widened by a rounded margin. */
  #zone(hull, colour) {
    const pen = this.#pen;
    const spots = hull.map((point) => this.#camera.toScreen(point));
    const rim = spots.flatMap(([x, y]) => Array.from({ length: 24 }, (_, step) =>
      [x + 14 * Math.cos((step * Math.PI) / 12), y + 14 * Math.sin((step * Math.PI) / 12)]));
    this.#trace(convexHull(rim));
    pen.fillStyle = colour;
    this.#faded(0.15, () => pen.fill());
  }

  #leg(from, to, { atDepot, differs, colour }) {
    if (!from || !to) return;
    const pen = this.#pen;
    pen.strokeStyle = pen.fillStyle = colour ?? (atDepot ? FAINT : differs ? DIFFERS : LEG);
    pen.lineWidth = atDepot ? 1 : differs ? 2 : 1.4;
    pen.setLineDash(atDepot ? [3, 5] : []);
    this.#trace([from, to]);
    pen.stroke();
    pen.setLineDash([]);

    const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (length < 2 * BADGE_RADIUS + 9) return;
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
  #stops(visits, spots) {
    const numbered = [];
    const roomy = ([x, y]) => numbered.every(({ stop }) =>
      (spots[stop][0] - x) ** 2 + (spots[stop][1] - y) ** 2 > (2 * BADGE_RADIUS + 4) ** 2);
    for (const visit of visits) {
      if (roomy(spots[visit.stop])) numbered.push(visit);
      else this.#circle(spots[visit.stop], DOT_RADIUS, visit.colour, "#fff", 1);
    }
    for (const { stop, colour, number } of numbered) {
      this.#circle(spots[stop], BADGE_RADIUS, colour, "#fff", 1.2);
      this.#label(number ?? "?", spots[stop], "#fff", `bold ${number > 99 ? 7.5 : 9}px`);
    }
    for (const { stop, late, flag } of visits) {
      if (late || flag) this.#circle(spots[stop], BADGE_RADIUS + 2.5, null, late ? LATE : FLAGGED, 2.5);
    }
  }

  /** A depot that is out of sight shows at the edge, in its direction. */
  #depot(spot) {
    const inset = 12;
    const middle = this.#camera.size.map((pixels) => pixels / 2);
    const offset = spot.map((value, axis) => value - middle[axis]);
    const reach = Math.min(1, ...offset.map((value, axis) => (middle[axis] - inset) / Math.abs(value)));
    const [x, y] = offset.map((value, axis) => middle[axis] + reach * value);
    const km = Math.hypot(...offset) * this.#camera.kmPerPixel;
    this.#tag(reach < 1 ? `Depot ${distance(km)}` : "Depot", [x, y]);
  }

  #tag(text, [x, y]) {
    const pen = this.#pen;
    pen.font = `bold 10px ${FONT}`;
    const half = pen.measureText(text).width / 2 + 6;
    const centre = clamp(x, half + 3, this.#camera.size[0] - half - 3);
    pen.fillStyle = INK;
    pen.beginPath();
    pen.roundRect(centre - half, y - 9, 2 * half, 18, 4);
    pen.fill();
    this.#label(text, [centre, y], "#fff", "bold 10px");
  }

  #scaleBar() {
    const { kmPerPixel } = this.#camera;
    const unit = 10 ** Math.floor(Math.log10(80 * kmPerPixel));
    const km = unit * [5, 2, 1].find((step) => step * unit <= 80 * kmPerPixel);
    const end = 10 + km / kmPerPixel;
    Object.assign(this.#pen, { strokeStyle: FAINT, lineWidth: 1 });
    this.#trace([[10, 12], [10, 8], [end, 8], [end, 12]]);
    this.#pen.stroke();
    this.#label(distance(km), [(10 + end) / 2, 18], FAINT, "10px");
  }

  #trace(spots) {
    this.#pen.beginPath();
    for (const [x, y] of spots) this.#pen.lineTo(x, y);
  }

  #circle([x, y], radius, fillStyle, strokeStyle, lineWidth) {
    const pen = Object.assign(this.#pen, { fillStyle, strokeStyle, lineWidth });
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    if (fillStyle) pen.fill();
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
