// The table of routes. Only the rows in sight exist as elements, so any number of them sorts at once.

const COLUMNS = [
  { key: "name", label: "Route" },
  { key: "depot", label: "Depot", width: 58 },
  { key: "date", label: "Date", width: 88 },
  { key: "stops", label: "Stops", width: 50, show: count },
  { key: "score", label: "Score", width: 60, show: (score) => score.toFixed(4),
    help: "How far the proposed order is from the driven one; 0 is the same" },
  { key: "arcDifference", label: "Legs off", width: 62, show: percent,
    help: "Arc difference: the share of the legs driven that the plan lacks" },
  { key: "routeDifference", label: "Stops off", width: 68, show: percent,
    help: "Route difference: the share of the stops that the plan puts on another route" },
  { key: "seconds", label: "Drive", width: 60, show: hours, help: "From the depot and back, without time at stops" },
  { key: "km", label: "km", width: 60, show: (km) => km.toFixed(1) },
  { key: "load", label: "Load", width: 58, show: count },
  { key: "late", label: "Late", width: 42, show: count, alarm: "late", help: "Stops reached after their window" },
  { key: "warnings", label: "Flags", width: 48, show: count, alarm: "flagged", help: "Flagged stops and faults" },
  { key: "confidence", label: "Confidence", width: 84, show: percent, bar: true,
    help: "How near the driver's own order the model expects to be" },
];
const NAME_WIDTH = 90;
const SPARE_ROWS = 10;
const alphabetically = new Intl.Collator("en", { numeric: true }).compare;

class RouteTable {
  #scroller = $("#scroller");
  #body = $("#routes tbody");
  #rowHeight = parseFloat(getComputedStyle(this.#body).getPropertyValue("--row"));
  #columns;
  #onChoose;
  #rows = [];
  #order = null;
  #chosen;

  constructor(allRows, onChoose) {
    this.#onChoose = onChoose;
    this.#columns = COLUMNS.filter(({ key }) => allRows.some((row) => row[key] != null));
    for (const column of this.#columns) this.#addHeader(column);
    $("#routes table").style.minWidth = `${sum(this.#columns.map(({ width }) => width ?? NAME_WIDTH))}px`;

    this.#scroller.addEventListener("scroll", () => this.#draw());
    this.#scroller.addEventListener("keydown", (event) => this.#step(event));
    this.#body.addEventListener("click", ({ target }) => {
      const row = this.#rows[target.closest("tr")?.dataset.index];
      if (row) this.#choose(row);
    });
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
  }

  show(rows) {
    this.#rows = this.#order ? rows.toSorted(this.#order) : rows;
    this.#scroller.scrollTop = 0;
    $("#no-rows").hidden = rows.length > 0;
    if (rows.length && !rows.includes(this.#chosen)) this.#choose(this.#rows[0]);
    else this.#draw();
  }

  #addHeader(column) {
    const button = element("button", { title: column.help }, column.label);
    const header = element("th", { scope: "col", class: column.show && "number" }, button);
    header.addEventListener("click", () => this.#sortBy(column, header));
    $("#routes thead tr").append(header);
    $("#routes colgroup").append(element("col", { width: column.width }));
  }

  #sortBy({ key, show }, header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentNode.children) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = show ? (a, b) => a - b : alphabetically;
    // Blanks go last either way.
    this.#order = ({ [key]: a }, { [key]: b }) =>
      a == null || b == null ? (a == null) - (b == null) : sign * compare(a, b);
    this.show(this.#rows);
  }

  #choose(row) {
    this.#chosen = row;
    this.#draw();
    this.#onChoose(row);
  }

  #step(event) {
    const index = this.#rows.indexOf(this.#chosen) + { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!this.#rows[index]) return;
    event.preventDefault();
    const { scrollTop, clientHeight } = this.#scroller;
    const top = index * this.#rowHeight;
    this.#scroller.scrollTop = clamp(scrollTop, top + 2 * this.#rowHeight - clientHeight, top);
    this.#choose(this.#rows[index]);
  }

  #draw() {
    const { scrollTop, clientHeight } = this.#scroller;
    const total = this.#rows.length;
    const first = clamp(Math.floor(scrollTop / this.#rowHeight) - SPARE_ROWS, 0, total);
    const end = Math.min(total, first + Math.ceil(clientHeight / this.#rowHeight) + 2 * SPARE_ROWS);
    const gap = (rows) => element("tr", { style: `height: ${rows * this.#rowHeight}px`, "aria-hidden": true });
    const lines = this.#rows.slice(first, end).map((row, offset) => this.#line(row, first + offset));
    this.#body.replaceChildren(gap(first), ...lines, gap(total - end));
  }

  #line(row, index) {
    const cells = this.#columns.map(({ key, show, alarm, bar }) => {
      const value = row[key];
      if (value == null) return element("td");
      if (!show) return element("td", { title: value }, key === "name" ? row.shortName : value);
      if (bar) return element("td", { class: "number bar", style: `--share: ${percent(value)}` }, show(value));
      return element("td", { class: alarm && value ? `number ${alarm}` : "number" }, show(value));
    });
    const current = row === this.#chosen || null;
    return element("tr", { "data-index": index, "aria-current": current, class: row.isTotal && "total" }, ...cells);
  }
}
