// The list of the chosen row's stops: first those that need a look, then all in driving order.
// Lines are as tall as their notes, and a long list gets more of them as it is scrolled.

const PAGE_LINES = 80;

const needsALook = (stop) => Boolean(!stop.done && (stop.late || stop.flag || stop.number == null));
const detailsInWords = ({ details = [] }) => dotted(...details.map(([header, value]) => (details.length > 1 ? `${header}: ${value}` : value)));
const wordsOf = (stop) =>
  (stop.words ??= folded(dotted(stop.key, stop.zone, stop.flag, ...(stop.details ?? []).map(([, value]) => value))));

function badge(stop) {
  return element("span", { class: "badge", style: `background: ${stop.colour ?? colourOf(stop.mark)}` }, stop.done ? `✓ ${stop.number}` : (stop.number ?? "?"));
}

function routeFigures(row, measures) {
  return dotted(
    row.kind in STAYS_BEHIND ? STAYS_BEHIND[row.kind] : row.stops != null && plural(row.stops, "stop"),
    row.leaves != null && row.back != null && `${clock(row.leaves)} to ${clock(row.back)}`,
    row.hours != null && `${hundredths(row.hours)}\u00a0h`,
    row.km != null && `${tenths(row.km)}\u00a0km`,
    row.load && `${measures.length > 1 ? "" : "load "}${loadInWords(row.load, measures, row.capacity)}`,
    row.collected && `collects ${loadInWords(row.collected, measures)}`,
    row.asOf && `as of ${row.asOf}`,
  );
}

class StopList {
  #list = $("#stop-list");
  #search = $("#stop-search");
  #more = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.#extend(this.#end + PAGE_LINES), {
    root: this.#list, rootMargin: "600px",
  });
  #listener;
  #scene = null;
  #measures = [];
  #chosen = null;
  /** Each has a function that makes its element, and a stop's has that `stop`. */
  #lines = [];
  #first = 0;
  #end = 0;

  /** The listener's `choose` and `point` hear of stops, and `open` of a row. `actions` may give a stop buttons. */
  constructor(listener) {
    this.#listener = listener;
    this.#search.addEventListener("input", () => this.#fill());
    this.#list.addEventListener("keydown", (event) => this.#heedKey(event));
    this.#list.addEventListener("pointerover", ({ target }) => listener.point(this.stopAt(target)));
    this.#list.addEventListener("pointerleave", () => listener.point(null));
    this.#list.addEventListener("focusin", ({ target }) => {
      if (target.matches(".stop:focus-visible")) listener.choose(this.stopAt(target), target);
    });
    this.#list.addEventListener("click", ({ target }) => {
      if (this.stopAt(target) && !target.closest("button")) listener.choose(this.stopAt(target), target.closest(".stop"));
    });
    addEventListener("beforeprint", () => this.#draw(0, Infinity));
    addEventListener("afterprint", () => this.#draw(0, PAGE_LINES));
  }

  show(scene, measures, keepsPlace) {
    const { scrollTop } = this.#list;
    const [first, end] = [this.#first, this.#end];
    [this.#scene, this.#measures, this.#chosen] = [scene, measures, null];
    const has = (key) => scene?.stops.some((stop) => stop[key]) ?? false;
    for (const key of ["arrival", "window", "load"]) $("#stops").classList.toggle(`no-${key}`, !has(key));
    this.#fill();
    if (!keepsPlace || first >= this.#lines.length) return;
    this.#draw(first, Math.max(end, first + PAGE_LINES));
    this.#list.scrollTop = scrollTop;
  }

  stopAt(target) {
    return this.#lines[target.closest(".stop")?.dataset.index]?.stop ?? null;
  }

  /** `item` is the line that was used to choose it. Without one, the stop is brought into sight. */
  choose(stop, item) {
    this.#chosen = stop;
    const indexOf = () => this.#lines.findLastIndex((line) => line.stop === stop);
    if (stop && !item && indexOf() < 0) {
      this.#search.value = "";
      this.#fill();
    }
    item ??= stop && this.#reveal(indexOf());
    this.#list.querySelector(".actions")?.remove();
    this.#markChosen();
    if (!item) return;
    const actions = this.#listener.actions?.(stop) ?? [];
    if (actions.length) item.append(element("div", { class: "actions" }, ...actions));
    const [own, frame] = [item, this.#list].map((node) => node.getBoundingClientRect());
    // Not by scrollIntoView, which on a phone would take the page away from the map.
    this.#list.scrollTop += clamp(0, own.bottom - frame.bottom, own.top - frame.top);
  }

  #fill() {
    const words = wordsIn(this.#search.value);
    this.#lines = !this.#scene ? [] : words.length ? this.#found(words) : [...this.#troubles(), ...this.#inOrder()];
    this.#draw(0, PAGE_LINES);
    this.#list.scrollTop = 0;
  }

  #found(words) {
    const { stops, row } = this.#scene;
    const found = matching(stops, words, wordsOf).map((stop) => this.#stopLine(stop, true));
    const wider = row.day && button("Look in all vehicles", () => this.#listener.open(row.day), { class: "link" });
    return [this.#heading(`${plural(found.length, "stop")} found `, wider), ...found];
  }

  #troubles() {
    const { stops, trips, row } = this.#scene;
    const faults = trips.flatMap(({ row: own, start }) => [...(own.faults ?? []), start?.flag].filter(Boolean).map((fault) => ({
      make: () => element("li", { class: "fault" }, element("b", {}, row.members ? own.name : "Route"), `: ${fault}`),
    })));
    const [left, flagged] = split(stops.filter(needsALook), (stop) => stop.number == null);
    const group = (title, lines) => (lines.length ? [this.#heading(`${title} · ${count(lines.length)}`), ...lines] : []);
    return [
      ...group("Without a route", left.map((stop) => this.#stopLine(stop))),
      ...group("Needs a look", [...faults, ...flagged.map((stop) => this.#stopLine(stop, true))]),
    ];
  }

  #inOrder() {
    const { trips, row: shown } = this.#scene;
    return trips.filter(({ row, stops }) => row.kind === "route" && stops.length).flatMap(({ row, start, home, kmHome, stops }) => [
      shown.members
        ? this.#heading(markElement(row.mark), button(row.name, () => this.#listener.open(row), { class: "link" }),
          element("small", {}, dotted(row.driver, routeFigures(row, this.#measures))))
        : this.#heading("In driving order"),
      start && this.#endLine("Leaves", start),
      start?.rest && this.#restLine(start),
      ...stops.filter(({ number }) => number).flatMap((stop) => [this.#stopLine(stop), stop.rest && this.#restLine(stop)]),
      home && this.#endLine("Back at", home, kmHome != null && `the way home is ${tenths(kmHome)} km`),
    ]).filter(Boolean);
  }

  #heading(...children) {
    return { make: () => element("li", { class: "heading" }, ...children) };
  }

  #restLine({ rest }) {
    return { make: () => element("li", { class: "line end" }, element("span", { class: "about" }, `Break of ${rest}`)) };
  }

  #endLine(verb, { id, arrival }, remark) {
    const make = () => element("li", { class: "line end" },
      element("span", { class: "key depot" }),
      element("span", { class: "about" }, dotted(`${verb} ${id}`, remark)),
      element("span", { class: "arrival" }, element("b", {}, arrival)));
    return { make };
  }

  /** Away from its place in the order, a stop says whose it is, and not why. */
  #stopLine(stop, isAside = false) {
    const whose = isAside && this.#scene.row.members && stop.trip.row.name;
    const make = () => element("li", { class: stop.done ? "line stop done" : "line stop", draggable: this.#listener.mayDrag?.(stop) },
      badge(stop),
      element("span", { class: "about" },
        element("span", {}, element("b", {}, stop.key), " ", dotted(whose, stop.done && "done", stop.pickup && "pick up", detailsInWords(stop), stop.zone),
          stop.change && element("span", { class: "change" }, stop.change)),
        stop.flag && element("span", { class: "flagged" }, capitalized(stop.flag)),
        stop.late && element("span", { class: "late" }, `${count(stop.late)} min late`),
        !isAside && !stop.done && stop.reason && element("small", {}, capitalized(stop.reason))),
      element("span", { class: "arrival" }, element("b", { class: stop.late && "late" }, stop.arrival), element("small", {}, stop.eta)),
      element("span", { class: "window" }, stop.window && element("span", {}, stop.window), stop.wait && element("small", {}, `waits ${stop.wait} min`)),
      element("span", { class: "load" }, stop.load && loadInWords(stop.load, this.#measures).replaceAll(", ", "\n")));
    return { stop, make };
  }

  #draw(first, end) {
    const showEarlier = () => this.#reveal(first - 1).scrollIntoView({ block: "nearest" });
    this.#first = this.#end = first;
    this.#list.replaceChildren(first ? element("li", { class: "heading" }, button("Show earlier stops", showEarlier, { class: "link" })) : "");
    this.#extend(end);
  }

  #extend(end) {
    const start = this.#end;
    this.#end = Math.min(end, this.#lines.length);
    for (let index = start; index < this.#end; index++) {
      const item = this.#lines[index].make();
      item.dataset.index = index;
      this.#list.append(item);
    }
    this.#markChosen();
    this.#more.disconnect();
    if (this.#end < this.#lines.length) this.#more.observe(this.#list.lastElementChild);
  }

  #reveal(index) {
    if (index < this.#first || index >= this.#end + PAGE_LINES) this.#draw(Math.max(0, index - PAGE_LINES / 2), index + PAGE_LINES);
    else if (index >= this.#end) this.#extend(index + PAGE_LINES);
    return this.#list.querySelector(`[data-index="${index}"]`);
  }

  /** Tab reaches one line of the list, and the arrow keys the others. */
  #markChosen() {
    const items = [...this.#list.querySelectorAll(".stop")];
    const entry = items.find((item) => this.stopAt(item) === this.#chosen) ?? items[0];
    for (const item of items) {
      item.ariaCurrent = this.stopAt(item) === this.#chosen ? "true" : null;
      item.tabIndex = item === entry ? 0 : -1;
    }
  }

  #heedKey(event) {
    if (!event.target.matches(".stop")) return;
    const [lines, at] = [this.#lines, Number(event.target.dataset.index)];
    const index = {
      ArrowDown: () => lines.findIndex(({ stop }, own) => stop && own > at),
      ArrowUp: () => lines.findLastIndex(({ stop }, own) => stop && own < at),
      Home: () => lines.findIndex(({ stop }) => stop),
      End: () => lines.findLastIndex(({ stop }) => stop),
    }[event.key]?.();
    if (index === undefined) return;
    event.preventDefault();
    if (index < 0) return;
    const item = this.#reveal(index);
    item.focus({ preventScroll: true });
    this.#listener.choose(lines[index].stop, item);
  }
}
