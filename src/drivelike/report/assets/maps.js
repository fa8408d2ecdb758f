// The proposed and the driven map, which pan, zoom and point as one.

const PAN_PIXELS = 60;
const ZOOM_STEP = 1.6;
const CLICK_SLACK = 5;

class Maps {
  #camera = new Camera();
  #painters = {};
  #tiles;
  #listener;
  #scene = null;
  #chosen = null;
  #pointed = null;
  #isMoved = false;
  #frame = 0;

  /** The listener's `point` hears of the stop under the mouse, `choose` of a click, and `step` of 1 or -1. */
  constructor(tiles, listener) {
    this.#tiles = tiles && new TileLayer(tiles.url, () => this.#repaint());
    this.#listener = listener;
    for (const side of SIDES) {
      const canvas = $(`#${side} canvas`);
      this.#painters[side] = new Painter(canvas, this.#camera);
      this.#heedMouse(canvas, this.#painters[side]);
      this.#heedFingers(canvas);
      canvas.addEventListener("keydown", (event) => this.#heedKey(event));
    }
    new ResizeObserver(() => this.#reframe()).observe($("#proposed canvas"));
  }

  show(scene, keepsView) {
    [this.#scene, this.#chosen] = [scene, null];
    this.#isMoved &&= keepsView;
    this.#reframe();
  }

  /** The stops alone by default, since a depot far away would squash them into a corner. */
  fit(withDepots = false) {
    const { framed = [], depots = [] } = this.#scene ?? {};
    this.#camera.fit(withDepots ? [...framed, ...depots.map(({ point }) => point)] : framed);
    this.#moved(withDepots);
  }

  zoom(factor, pixel) {
    this.#camera.zoom(factor, pixel);
    this.#moved();
  }

  /** Rings a stop, and pans to it if it is out of sight. */
  choose(stop) {
    this.#chosen = stop;
    if (stop?.point && !this.#camera.sees(this.#camera.toScreen(stop.point), BADGE_RADIUS)) {
      this.#camera.centre = stop.point;
      this.#isMoved = true;
    }
    this.#repaint();
  }

  pointAt(stop, event) {
    if (stop === this.#pointed) return;
    this.#pointed = stop;
    this.#listener.point(event && stop, event);
    this.#repaint();
  }

  #reframe() {
    const { clientWidth, clientHeight } = $("#proposed canvas");
    this.#camera.size = [clientWidth, clientHeight];
    if (this.#isMoved) this.#moved();
    else this.fit();
  }

  #pan(pixels) {
    this.#camera.pan(pixels);
    this.#moved();
  }

  #moved(byUser = true) {
    this.#isMoved = byUser;
    this.pointAt(null);
    this.#repaint();
  }

  #heedMouse(canvas, painter) {
    let [last, travelled] = [null, 0];
    const stopAt = ({ offsetX, offsetY }) => {
      let [nearest, gap] = [null, BADGE_RADIUS + 6];
      for (const [stop, [x, y]] of painter.spots) {
        const away = Math.hypot(x - offsetX, y - offsetY);
        if (away < gap) [nearest, gap] = [stop, away];
      }
      return nearest;
    };
    canvas.addEventListener("pointerdown", (event) => {
      [last, travelled] = [event, 0];
      if (event.pointerType === "mouse") canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse") return;
      if (!canvas.hasPointerCapture(event.pointerId)) return this.pointAt(stopAt(event), event);
      const pixels = [event.clientX - last.clientX, event.clientY - last.clientY];
      [last, travelled] = [event, travelled + Math.hypot(...pixels)];
      this.#pan(pixels);
    });
    canvas.addEventListener("pointerleave", () => this.pointAt(null));
    canvas.addEventListener("click", (event) => travelled < CLICK_SLACK && this.#listener.choose(stopAt(event)));
    canvas.addEventListener("dblclick", (event) => this.zoom(2, [event.offsetX, event.offsetY]));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(2 ** (-event.deltaY / 300), [event.offsetX, event.offsetY]);
    }, { passive: false });
  }

  /** Two fingers pan and zoom. One is left to scroll the page. */
  #heedFingers(canvas) {
    let last = null;
    const follow = (event) => {
      const [a, b] = event.targetTouches;
      const { left, top } = canvas.getBoundingClientRect();
      const before = last;
      last = b && {
        middle: [(a.clientX + b.clientX) / 2 - left, (a.clientY + b.clientY) / 2 - top],
        span: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1,
      };
      if (last && event.cancelable) event.preventDefault();
      if (!last || !before || event.type !== "touchmove") return;
      this.#pan(last.middle.map((value, axis) => value - before.middle[axis]));
      this.zoom(last.span / before.span, last.middle);
    };
    for (const name of ["touchstart", "touchmove"]) canvas.addEventListener(name, follow, { passive: false });
  }

  #heedKey(event) {
    const act = {
      ArrowLeft: () => this.#pan([PAN_PIXELS, 0]),
      ArrowRight: () => this.#pan([-PAN_PIXELS, 0]),
      ArrowUp: () => this.#pan([0, PAN_PIXELS]),
      ArrowDown: () => this.#pan([0, -PAN_PIXELS]),
      "+": () => this.zoom(ZOOM_STEP),
      "=": () => this.zoom(ZOOM_STEP),
      "-": () => this.zoom(1 / ZOOM_STEP),
      0: () => this.fit(),
      n: () => this.#listener.step(1),
      p: () => this.#listener.step(-1),
      Escape: () => this.#listener.choose(null),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  #repaint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => {
      const [x, y] = this.#chosen?.point ? this.#camera.toScreen(this.#chosen.point) : [];
      $("#chosen").classList.toggle("aside", y < this.#camera.size[1] / 2 && x > this.#camera.size[0] - 320);
      const marked = [this.#chosen, this.#pointed].filter(Boolean);
      for (const side of SIDES.filter((name) => !$(`#${name}`).hidden)) {
        this.#painters[side].paint(this.#scene, this.#scene?.[side], this.#tiles, marked);
      }
    });
  }
}
