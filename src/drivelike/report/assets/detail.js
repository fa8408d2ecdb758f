// The chosen row: its list of stops and its maps, tied to each other.

class Detail {
  scene = null;
  chosen = null;
  list;
  #maps;
  #row = null;
  #measures = [];
  #hooks;

  /** See `PlanView` for the hooks. `open` chooses another row. */
  constructor(tiles, hooks, open) {
    this.#hooks = hooks;
    const choose = (stop, item) => this.choose(stop, item);
    this.#maps = new Maps(tiles, { choose, point: (stop, event) => this.#point(stop, event), step: (by) => this.#step(by) });
    this.list = new StopList({
      choose, open, point: (stop) => this.#maps.pointAt(stop), actions: hooks.stopActions, mayDrag: hooks.mayDrag,
    });
    $("#zoom-in").addEventListener("click", () => this.#maps.zoom(ZOOM_STEP));
    $("#zoom-out").addEventListener("click", () => this.#maps.zoom(1 / ZOOM_STEP));
    $("#fit-stops").addEventListener("click", () => this.#maps.fit());
    $("#fit-depot").addEventListener("click", () => this.#maps.fit(true));
    $("#widen").addEventListener("click", ({ target }) => {
      target.ariaPressed = $("main").classList.toggle("wide");
    });
  }

  /** A row of null empties it. The same row of a changed plan keeps the view and the chosen stop. */
  async show(row, { isFleet, measures = [] }) {
    this.#row = row;
    const scene = row && (await sceneOf(row, isFleet));
    if (row !== this.#row) return; // Another was chosen meanwhile.
    const isSame = Boolean(row) && row.key === this.scene?.row.key;
    [this.scene, this.#measures] = [scene, measures];

    $("#route-name").replaceChildren(row?.mark == null ? "" : markElement(row.mark), row?.name ?? "No route");
    $("#route-figures").textContent = row ? dotted(row.driver, routeFigures(row, measures), row.where) : "";
    $("#route-actions").replaceChildren(...((row && this.#hooks.routeActions?.(row)) ?? []));
    this.#caption(row ?? {}, scene);
    this.#maps.show(scene, isSame);
    this.list.show(scene, measures, isSame);
    this.choose((isSame && scene.stops.find(({ key }) => key === this.chosen?.key)) || null);
  }

  choose(stop, item) {
    this.chosen = stop?.isDriven ? (stop.twin ?? stop) : stop;
    this.#maps.choose(this.chosen);
    this.list.choose(this.chosen?.trip ? this.chosen : null, item);
    $("#chosen").replaceChildren(...(this.chosen ? this.#description(this.chosen) : []));
  }

  #caption(row, scene) {
    const isCompared = scene?.driven.trips.length > 0;
    const stops = scene ? [...scene.stops, ...scene.driven.stops] : [];
    $("#maps").classList.toggle("compared", isCompared);
    $("#maps").classList.toggle("stacked", isCompared && fitsBetterStacked(scene.framed));
    $("#proposed span").textContent = comparedFigures(row.seconds, row.km, row.late, row.sharedLegs);
    $("#driven span").textContent = comparedFigures(row.drivenSeconds, row.drivenKm, row.drivenLate);
    $("#driven").hidden = $("#differs").hidden = !isCompared;
    $("#late").hidden = !stops.some(({ late }) => late);
    $("#flagged").hidden = !stops.some(({ flag }) => flag);
    $("#others").hidden = !scene?.background.length;
    $("#fit-depot").disabled = !scene?.depots.length;
    for (const side of SIDES) $(`#${side} .groups`).replaceChildren(...(scene?.zones.length > 1 ? zoneRuns(scene[side]) : []));
  }

  #step(by) {
    const stops = this.scene?.stops ?? [];
    const at = stops.indexOf(this.chosen);
    if (stops.length) this.choose(at < 0 ? stops.at(Math.min(by, 0)) : stops[clamp(at + by, 0, stops.length - 1)]);
  }

  #description(pointed) {
    const [stop, driven] = pointed.isDriven ? [pointed.twin, pointed] : [pointed, pointed.twin];
    const visit = (who, { number, arrival, eta, late }) =>
      [`${who}: stop ${number}`, arrival && `at ${arrival}${eta ? ` (${eta})` : ""}`, late && `${count(late)} min late`].filter(Boolean).join(", ");
    const lines = [
      stop && dotted(detailsInWords(stop), stop.zone),
      stop?.number && visit(driven ? "Proposed" : stop.trip.row.name, stop),
      driven && visit("Driven", driven),
      stop && capitalized(dotted(stop.window && `window ${stop.window}`, stop.load && `load ${loadInWords(stop.load, this.#measures)}`)),
      stop && capitalized(dotted(stop.done && "done", stop.change)),
      stop?.flag && capitalized(stop.flag),
    ];
    return [element("b", {}, pointed.key), ...lines.filter(Boolean).map((line) => element("p", {}, line))];
  }

  #point(stop, event) {
    const tooltip = $("#tooltip");
    tooltip.hidden = !stop;
    if (!stop) return;
    tooltip.replaceChildren(...this.#description(stop));
    const half = tooltip.offsetWidth / 2;
    const isAbove = event.clientY > tooltip.offsetHeight + 24;
    tooltip.style.left = `${clamp(event.clientX, half, document.documentElement.clientWidth - half) - half}px`;
    tooltip.style.top = `${event.clientY + (isAbove ? -tooltip.offsetHeight - 20 : 20)}px`;
  }
}

/** Whether two maps of these points can be larger one above the other than side by side. */
function fitsBetterStacked(points) {
  const { clientWidth: width, clientHeight: height } = $("#maps");
  const [across, above] = [[width / 2, height - 50], [width, height / 2 - 36]].map((size) => {
    const camera = Object.assign(new Camera(), { size });
    camera.fit(points);
    return camera.scale;
  });
  return above > across;
}

function comparedFigures(seconds, km, late, sharedLegs) {
  return dotted(
    seconds != null && `${duration(seconds)} driving`,
    km != null && `${tenths(km)} km`,
    late != null && `${late} late`,
    sharedLegs != null && `${percent(sharedLegs)} same legs`,
  );
}

/** A strip of the zones in visiting order, each as wide as its run of stops. */
function zoneRuns({ trips }) {
  const runs = [];
  for (const stop of trips.flatMap(({ stops }) => stops)) {
    const { zone, colour = NO_COLOUR } = stop.isDriven ? stop.twin : stop;
    if (runs.length && runs.at(-1).zone === zone) runs.at(-1).stops += 1;
    else runs.push({ zone, colour, stops: 1 });
  }
  return runs.map(({ zone, colour, stops }) => element("li", { title: zone, style: `flex-grow: ${stops}; background: ${colour}` }));
}
