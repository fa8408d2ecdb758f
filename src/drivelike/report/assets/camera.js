// What part of the world the maps show. Points are Web Mercator's: [x, y], from 0 to 1 across the world.

const TILE_PIXELS = 256;
const EQUATOR_KM = 40075;
const MARGIN = 36;
const CLOSEST_FIT = TILE_PIXELS * 2 ** 17;
const CLOSEST_ZOOM = TILE_PIXELS * 2 ** 23;

/** Longitudes are taken on the side of `nearLng`, so that a route across the date line stays whole. */
function project([lat, lng], nearLng) {
  const unwrapped = lng + 360 * Math.round((nearLng - lng) / 360);
  const north = Math.asinh(Math.tan((clamp(lat, -85, 85) * Math.PI) / 180));
  return [unwrapped / 360 + 0.5, 0.5 - north / (2 * Math.PI)];
}

class Camera {
  centre = [0.5, 0.5];
  /** The width of the world in pixels. */
  scale = TILE_PIXELS;
  size = [1, 1];

  get middle() {
    return this.size.map((pixels) => pixels / 2);
  }

  fit(points) {
    if (!points.length) return;
    const bounds = [0, 1].map((axis) => {
      const values = points.map((point) => point[axis]);
      return [-largest(values.map((value) => -value)), largest(values)];
    });
    this.centre = bounds.map(([low, high]) => (low + high) / 2);
    const room = this.size.map((pixels) => Math.max(1, pixels - 2 * MARGIN));
    this.scale = Math.min(CLOSEST_FIT, ...bounds.map(([low, high], axis) => room[axis] / (high - low)));
  }

  toScreen([x, y]) {
    const [width, height] = this.size;
    return [(x - this.centre[0]) * this.scale + width / 2, (y - this.centre[1]) * this.scale + height / 2];
  }

  toWorld(pixel) {
    return pixel.map((value, axis) => (value - this.size[axis] / 2) / this.scale + this.centre[axis]);
  }

  sees([x, y], inset = 0) {
    return x >= inset && y >= inset && x <= this.size[0] - inset && y <= this.size[1] - inset;
  }

  pan(pixels) {
    this.centre = this.centre.map((value, axis) => value - pixels[axis] / this.scale);
  }

  /** The place under `pixel` stays where it is. */
  zoom(factor, pixel = this.middle) {
    const anchor = this.toWorld(pixel);
    this.scale = clamp(this.scale * factor, TILE_PIXELS, CLOSEST_ZOOM);
    this.pan(this.toScreen(anchor).map((value, axis) => pixel[axis] - value));
  }

  get kmPerPixel() {
    return EQUATOR_KM / Math.cosh(2 * Math.PI * (0.5 - this.centre[1])) / this.scale;
  }
}

/** Street tiles. Only those in sight are asked for, each once. */
class TileLayer {
  #images = new Map();
  #url;
  #onLoad;

  constructor(url, onLoad) {
    this.#url = url;
    this.#onLoad = onLoad;
  }

  paint(pen, camera) {
    const zoom = clamp(Math.round(Math.log2(camera.scale / TILE_PIXELS)), 0, 19);
    const across = 2 ** zoom;
    const side = camera.scale / across;
    const [[left, top], [right, bottom]] = [[0, 0], camera.size].map((corner) =>
      camera.toWorld(corner).map((value) => Math.floor(value * across)));
    for (let x = left; x <= right; x++) {
      for (let y = Math.max(top, 0); y <= Math.min(bottom, across - 1); y++) {
        const image = this.#image({ z: zoom, x: ((x % across) + across) % across, y });
        if (image.naturalWidth) pen.drawImage(image, ...camera.toScreen([x / across, y / across]), side, side);
      }
    }
  }

  #image(tile) {
    const src = this.#url.replace(/\{([zxy])\}/g, (_, axis) => tile[axis]);
    if (!this.#images.has(src)) {
      // Whatever the page's own server prefers, the tiles' learns the site, and not the page's name.
      this.#images.set(src, Object.assign(new Image(), { onload: this.#onLoad, referrerPolicy: "origin", src }));
    }
    return this.#images.get(src);
  }
}
