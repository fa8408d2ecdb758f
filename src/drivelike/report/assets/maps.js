// The proposed and the driven map, which pan, zoom and point as one.

class Maps {
  #camera = new Camera();
  #painters = {};
  #tiles;
  #onPoint;
  #scene = null;
  #focus = null;
  #frame = 0;

  /** `onPoint` hears which stop is under the pointer, or null. */
  constructor(tiles, onPoint) {
    this.#tiles = tiles && new TileLayer(tiles.url, () => this.#repaint());
    this.#onPoint = onPoint;
    for (const side of SIDES) {
      const canvas = $(`#${side} canvas`);
      this.#painters[side] = new Painter(canvas, this.#camera);
      canvas.addEventListener("pointerdown", (event) => {
        canvas.setPointerCapture(event.pointerId);
        this.#point(event, side);
      });
      canvas.addEventListener("pointermove", (event) => {
        if (canvas.hasPointerCapture(event.pointerId)) this.#drag(event);
        else this.#point(event, side);
      });
      canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.#focusOn(null));
      canvas.addEventListener("dblclick", (event) => this.zoom(2, [event.offsetX, event.offsetY]));
      canvas.addEventListener("wheel", (event) => {
        event.preventDefault();
        this.zoom(2 ** (-event.deltaY / 300), [event.offsetX, event.offsetY]);
      });
    }
    new ResizeObserver(() => this.fit()).observe($("#proposed canvas"));
  }

  show(scene) {
    this.#scene = scene;
    this.fit();
  }

  /** The stops alone by default, since a depot far away would squash them into a corner. */
  fit(withDepot = false) {
    const { clientWidth, clientHeight } = $("#proposed canvas");
    const { located = [], depot } = this.#scene ?? {};
    this.#camera.size = [clientWidth, clientHeight];
    this.#camera.fit(withDepot && depot ? [...located, depot] : located);
    this.#focusOn(null);
  }

  zoom(factor, pixel) {
    this.#camera.zoom(factor, pixel);
    this.#focusOn(null);
  }

  #drag({ movementX, movementY }) {
    this.#camera.pan([movementX, movementY]);
    this.#focusOn(null);
  }

  #point(event, side) {
    let [nearest, gap] = [null, BADGE_RADIUS + 4];
    for (const { stop } of this.#scene?.[side].visits ?? []) {
      const point = this.#scene.points[stop];
      const [x, y] = point ? this.#camera.toScreen(point) : [];
      const away = Math.hypot(x - event.offsetX, y - event.offsetY);
      if (away < gap) [nearest, gap] = [stop, away];
    }
    if (nearest !== this.#focus) this.#focusOn(nearest, event);
  }

  #focusOn(stop, event) {
    this.#focus = stop;
    this.#onPoint(stop, event);
    this.#repaint();
  }

  #repaint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => {
      for (const side of SIDES.filter((name) => !$(`#${name}`).hidden)) {
        this.#painters[side].paint(this.#scene, this.#scene?.[side], this.#tiles, this.#focus);
      }
    });
  }
}
