// A batch of plans on the page: ties the filters to the table, the totals and the chosen row.

const LONGEST_NAME = 24;

/** What all names share at their start, up to a word's end, if they are too long to show whole. */
function sharedStart(names) {
  const sorted = names.toSorted();
  const [first = "", last = ""] = [sorted[0], sorted.at(-1)];
  if (largest(names.map(({ length }) => length)) <= LONGEST_NAME || first === last) return "";
  const length = first.split("").findIndex((letter, index) => letter !== last[index]);
  return first.slice(0, length).match(/^.*[\s_](?=.{3})/s)?.[0] ?? "";
}

/** The report's rows with what the page derives of each, and each day linked with its `members`. */
function prepared(rows) {
  const routeNames = rows.filter(({ kind }) => !kind).map(({ name }) => name);
  // Every id in challenge data starts with the first.
  const start = routeNames.every((name) => /^RouteID_./.test(name)) ? "RouteID_" : sharedStart(routeNames);
  const varying = ["depot", "date"].filter((key) => rows.some((row) => row[key] !== rows[0][key]));
  let day = null;
  return rows.map((given) => {
    const row = { kind: "route", ...given };
    const shares = (row.load ?? []).map((load, measure) => (row.capacity?.[measure] ? load / row.capacity[measure] : -1));
    Object.assign(row, {
      key: JSON.stringify([row.kind === "day", row.name, row.depot, row.date]),
      shortName: start && row.name.startsWith(start) ? "…".repeat(start !== "RouteID_") + row.name.slice(start.length) : row.name,
      warnings: (row.flagged ?? 0) + (row.faults?.length ?? 0) || null,
      where: dotted(...varying.map((key) => row[key])),
      firstLoad: row.load?.[0],
      fullness: largest(shares) >= 0 ? largest(shares) : null,
    });
    if (row.kind === "day") day = Object.assign(row, { members: [] });
    else if (day && day.depot === row.depot && day.date === row.date) {
      row.day = day;
      day.members.push(row);
    }
    return row;
  });
}

class PlanView {
  rows = [];
  table;
  detail;
  #report = null;
  #showing = null;
  #onFilter;

  /**
   * The hooks are all optional. `onFilter` hears the chosen depot. `stopActions` and `routeActions` give buttons
   * for a stop and for a row, and `mayDrag` says whether a stop's line can be dragged.
   */
  constructor(tiles, hooks = {}) {
    this.#onFilter = hooks.onFilter;
    const isWithheld = tiles?.needsReferer && !location.protocol.startsWith("http");
    for (const credit of isWithheld ? $$(".credit") : []) {
      credit.textContent = "For streets, run “python -m http.server --bind 127.0.0.1” in this page's folder, "
        + "and open the page from the address that it prints.";
    }
    this.detail = new Detail(isWithheld ? null : tiles, hooks, (row) => this.open(row));
    this.table = new RouteTable((row) => {
      this.#showing = this.detail.show(row, this.#report);
      this.#remember();
    }, () => this.#remember());
    $("#routes .toolbar").addEventListener("input", () => this.#filter());
  }

  /** With the filters, the order and the choice as they were, also after a reload or a step back. */
  show(report) {
    const { search = "", depot = "", troubled = false, order = null, chosen } = history.state ?? {};
    [this.#report, this.rows] = [report, prepared(report.rows)];
    const [depots, dates] = ["depot", "date"].map((key) => distinct(this.rows.map((row) => row[key]).filter(Boolean)).sort(alphabetically));
    $("h1").textContent = report.title;
    $("#when").textContent = dotted(depots.length === 1 && depots[0], distinct([dates[0], dates.at(-1)]).join(" to "));
    $("#times").textContent = report.times ?? "";
    $("#depot").replaceChildren(new Option("All depots", ""), ...depots.map((name) => new Option(name, name)));
    Object.assign($("#depot"), { hidden: depots.length < 2, value: depots.includes(depot) ? depot : "" });
    [$("#search").value, $("#troubled").checked, this.table.order] = [search, troubled, order];

    this.table.layOut(this.rows);
    this.table.chosen = this.rows.find(({ key }) => key === chosen);
    const earlier = this.table.chosen;
    this.#filter();
    if (earlier && this.table.chosen === earlier) this.table.choose(earlier);
    return this.#showing;
  }

  /** Chooses the stop with this id on the day of `row`, and its route. */
  async find(id, { depot, date }) {
    for (const row of this.rows.filter((own) => own.depot === depot && own.date === date)) {
      if (!(await drawingOf(row)).stops?.some((stop) => stop.id === id)) continue;
      this.open(row);
      await this.#showing;
      return this.detail.choose(this.detail.scene.stops.find((stop) => stop.id === id) ?? null);
    }
  }

  /** Chooses a row, even one that the filters hide. */
  open(row) {
    if (!filtered([row], this.#filters).length) {
      [$("#search").value, $("#depot").value, $("#troubled").checked] = ["", "", false];
      this.#filter();
    }
    this.table.choose(row);
  }

  get #filters() {
    return { search: $("#search").value, depot: $("#depot").value, troubled: $("#troubled").checked };
  }

  #filter() {
    const rows = filtered(this.rows, this.#filters);
    this.table.show(rows);
    $("#totals").replaceChildren(...totalTiles(rows));
    this.#onFilter?.(this.#filters.depot);
    this.#remember();
  }

  #remember() {
    history.replaceState({ ...this.#filters, order: this.table.order, chosen: this.table.chosen?.key }, "");
  }
}
