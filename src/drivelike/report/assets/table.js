// The table of routes. Only the rows in sight exist as elements, so any number of them sorts at once.

const COLUMNS = [
  { key: "name", label: "Route", text: (row) => row.shortName },
  { key: "depot", label: "Depot", ifVaries: true },
  { key: "date", label: "Date", ifVaries: true },
  { key: "stops", label: "Stops", show: count },
  { key: "done", label: "Done", show: count },
  { key: "score", label: "Score", show: (score) => score.toFixed(4),
    help: "Score: how far from the driver's order; lower is better." },
  { key: "arcDifference", label: "Legs off", show: percent, ifVaries: true,
    help: "Legs off: the share of the legs driven that the plan lacks." },
  { key: "routeDifference", label: "Stops off", show: percent, ifVaries: true,
    help: "Stops off: the share of the stops that it puts on another route." },
  { key: "leaves", label: "Leaves", show: clock },
  { key: "back", label: "Back", show: clock },
  { key: "hours", label: "Hours", show: hundredths },
  { key: "seconds", label: "Drive", show: duration, unless: "hours" },
  { key: "km", label: "km", show: tenths, help: "Totals include the way home." },
  { key: "firstLoad", label: "Load", show: amount, share: (row) => row.fullness },
  { key: "late", label: "Late", show: count, alarm: "late" },
  { key: "drivenLate", label: "Driver late", show: count, alarm: "late", ifAny: true },
  { key: "warnings", label: "Flags", show: count, alarm: "flagged" },
  { key: "confidence", label: "Confidence", show: percent, share: (row) => row.confidence },
];
const STAYS_BEHIND = { idle: "not used", out: "taken out" };
const SPARE_ROWS = 10;
const CELL_PADDING = 13;

function isNeeded({ key, ifVaries, ifAny, unless }, rows) {
  const values = distinct(rows.map((row) => row[key]).filter((value) => (ifAny ? value : value != null)));
  return values.length > (ifVaries ? 1 : 0) && !(unless && rows.some((row) => row[unless] != null));
}

function cellText({ key, text, show = String }, row) {
  return text?.(row) ?? (row[key] == null ? "" : show(row[key]));
}

function columnWidth(column, rows) {
  const longest = rows.map((row) => cellText(column, row)).reduce((a, b) => (b.length > a.length ? b : a), "");
  const cells = Math.min(textWidth(longest, "13px") + 3, 280) + (column.key === "name" ? 24 : 0);
  return Math.ceil(Math.max(cells, textWidth(column.label, "600 12px")) + CELL_PADDING);
}

class RouteTable {
  /** The column that it is sorted by, and 1 or -1. */
  order = null;
  chosen = null;
  #scroller = $("#scroller");
  #body = $("#routes tbody");
  #columns = [];
  #given = [];
  #rows = [];
  #isPrinting = false;
  #onChoose;

  /** `onChoose` hears the chosen row, or null if there is none. `onSort` hears of a new order. */
  constructor(onChoose, onSort) {
    this.#onChoose = onChoose;
    this.#scroller.addEventListener("scroll", () => this.#draw());
    this.#scroller.addEventListener("keydown", (event) => this.#step(event));
    this.#body.addEventListener("click", ({ target }) => this.rowAt(target) && this.choose(this.rowAt(target)));
    $("#routes thead").addEventListener("click", ({ target }) => {
      const { key } = this.#columns[target.closest("th").cellIndex];
      this.order = { key, sign: this.order?.key === key ? -this.order.sign : 1 };
      this.show(this.#given);
      onSort();
    });
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
    for (const name of ["beforeprint", "afterprint"]) {
      addEventListener(name, () => {
        this.#isPrinting = name === "beforeprint";
        this.#draw();
      });
    }
  }

  /** Picks the columns that these rows need, each as wide as its longest text. */
  layOut(allRows) {
    this.#columns = COLUMNS.filter((column) => column.key === "name" || isNeeded(column, allRows));
    const widths = this.#columns.map((column) => columnWidth(column, allRows));
    $("#routes thead tr").replaceChildren(...this.#columns.map(({ label, show }) =>
      element("th", { scope: "col", class: show && "number" }, element("button", {}, label))));
    const style = widths.map((width, index) => `#routes tr > :nth-child(${index + 1}) { --width: ${width}px; }`);
    $("#column-widths").textContent = `main { --table: ${sum(widths)}px; --rows: ${allRows.length}; } ${style.join(" ")}`;
    $("#routes .hint").textContent = this.#columns.map(({ help }) => help).filter(Boolean).join(" ");
  }

  show(rows) {
    const { key, sign } = this.order ?? {};
    const column = this.#columns.find((own) => own.key === key);
    const compare = column?.show ? (a, b) => a - b : alphabetically;
    // Blanks go last either way.
    const order = ({ [key]: a }, { [key]: b }) => (a == null || b == null ? (a == null) - (b == null) : sign * compare(a, b));
    this.#given = rows;
    this.#rows = column ? rows.toSorted(order) : rows;
    $$("#routes th").forEach((header, index) => {
      header.ariaSort = this.#columns[index] !== column ? null : sign > 0 ? "ascending" : "descending";
    });
    this.#scroller.scrollTop = 0;
    $("#no-rows").hidden = rows.length > 0;
    if (rows.includes(this.chosen)) this.#draw();
    else this.choose(this.#rows[0] ?? null);
  }

  rowAt(target) {
    return this.#rows[target.closest("tr")?.dataset.index];
  }

  /** Also brings it into sight. */
  choose(row) {
    this.chosen = row;
    this.#draw();
    const { scrollTop, clientHeight } = this.#scroller;
    const top = this.#rows.indexOf(row) * this.#rowHeight;
    const below = top + this.#rowHeight + $("#routes thead").offsetHeight - clientHeight;
    this.#scroller.scrollTop = clamp(scrollTop, below, top);
    this.#onChoose(row);
  }

  get #rowHeight() {
    return parseFloat(getComputedStyle(this.#body).getPropertyValue("--row"));
  }

  #step(event) {
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -5, PageDown: 5, Home: -Infinity, End: Infinity }[event.key];
    if (!steps || !this.#rows.length) return;
    event.preventDefault();
    this.choose(this.#rows[clamp(this.#rows.indexOf(this.chosen) + steps, 0, this.#rows.length - 1)]);
  }

  #draw() {
    this.#body.style.setProperty("--header", `${$("#routes thead").offsetHeight}px`);
    const { scrollTop, clientHeight } = this.#scroller;
    const [total, height] = [this.#rows.length, this.#rowHeight];
    const first = this.#isPrinting ? 0 : clamp(Math.floor(scrollTop / height) - SPARE_ROWS, 0, total);
    const end = this.#isPrinting ? total : Math.min(total, first + Math.ceil(clientHeight / height) + 2 * SPARE_ROWS);
    const gap = (rows) => element("tr", { class: "gap", style: `height: ${rows * height}px`, "aria-hidden": true });
    const lines = this.#rows.slice(first, end).map((row, offset) => this.#line(row, first + offset));
    this.#body.replaceChildren(gap(first), ...lines, gap(total - end));
  }

  #line(row, index) {
    const [, ...figures] = this.#columns;
    const name = element("td", { title: dotted(row.name, row.driver) },
      element("span", { class: "name" }, row.mark != null && markElement(row.mark), row.shortName,
        element("span", { class: "alarms" },
          row.late > 0 && element("span", { class: "late" }, `${count(row.late)} late`),
          row.warnings && element("span", { class: "flagged" }, plural(row.warnings, "flag")))));
    const cells = row.kind in STAYS_BEHIND
      ? [element("td", { colspan: figures.length, class: "remark" }, STAYS_BEHIND[row.kind])]
      : figures.map((column) => this.#cell(column, row));
    return element("tr", { "data-index": index, "aria-current": row === this.chosen, class: row.kind }, name, ...cells);
  }

  #cell(column, row) {
    const { key, show, alarm } = column;
    const share = column.share?.(row);
    const kinds = [show && "number", row[key] ? alarm : alarm && "remark", share != null && "bar"];
    const style = share != null && `--share: ${percent(share)}`;
    return element("td", { class: kinds.filter(Boolean).join(" "), style }, cellText(column, row));
  }
}
