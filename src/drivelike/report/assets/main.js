// Reads the report's content, and ties the filters to all that they affect.

const { report, tiles } = JSON.parse($("#content").textContent);

function prepare(rows) {
  for (const row of rows) {
    row.shortName = row.name.replace(/^RouteID_(?=.)/, ""); // Every id in challenge data starts so.
    row.warnings = (row.flagged ?? 0) + (row.faults?.length ?? 0) || null;
    row.words = [row.name, row.depot, row.date].join(" ").toLowerCase();
  }
  const depots = [...new Set(rows.map((row) => row.depot).filter(Boolean))].sort(alphabetically);
  $("#depot").append(...depots.map((depot) => new Option(depot, depot)));
  $("#depot").hidden = depots.length < 2;
}

function filtered(rows) {
  const words = $("#search").value.toLowerCase().split(/\s+/);
  const [depot, troubled] = [$("#depot").value, $("#troubled").checked];
  return rows.filter((row) =>
    (!depot || row.depot === depot) &&
    (!troubled || row.late || row.warnings) &&
    words.every((word) => row.words.includes(word)));
}

function showTotals(rows) {
  const routes = rows.filter((row) => !row.isTotal);
  const having = (key, among) => among.filter((row) => row[key] != null);
  const total = (key, among) => sum(among.map((row) => row[key] ?? 0));
  const tile = (label, value, remark = "") =>
    element("div", {}, element("dt", {}, label), element("dd", {}, value, " ", element("small", {}, remark)));

  const mean = (label, key, show) => {
    const known = having(key, rows);
    return known.length ? tile(label, show(total(key, known) / known.length)) : "";
  };
  const beside = (label, key, drivenKey, show, remark) => {
    const [known, both] = [having(key, routes), having(drivenKey, routes)];
    const comparison = both.length ? remark(total(key, both), total(drivenKey, both)) : "";
    return known.length ? tile(label, show(total(key, known)), comparison) : "";
  };
  const ofDriven = (ours, theirs) => (theirs ? `${percent(ours / theirs)} of driven` : "");
  $("#totals").replaceChildren(
    tile("Routes", count(routes.length), plural(total("stops", routes), "stop")),
    mean("Mean score", "score", (score) => score.toFixed(4)),
    mean("Same legs", "sharedLegs", percent),
    mean("Arc difference", "arcDifference", percent),
    mean("Route difference", "routeDifference", percent),
    beside("Driving", "seconds", "drivenSeconds", (seconds) => `${count(seconds / 3600)} h`, ofDriven),
    beside("Distance", "km", "drivenKm", distance, ofDriven),
    beside("Late stops", "late", "drivenLate", count, (_, theirs) => `driven ${count(theirs)}`),
  );
}

function showLearned() {
  if ($("#habits")) showHabits(report.learned.habits, $("#depot").value);
  if ($("#losses")) showLosses(report.learned.losses, $("#depot").value);
}

function refresh() {
  const rows = filtered(report.rows);
  table.show(rows);
  showTotals(rows);
  showLearned();
}

prepare(report.rows);
const withheld = tiles?.needsReferer && !location.protocol.startsWith("http");
if (withheld) {
  for (const credit of document.querySelectorAll(".credit")) {
    credit.textContent = "For streets, run “python -m http.server --bind 127.0.0.1” in this page's folder, "
      + "and open the page from the address that it prints.";
  }
}
const detail = new Detail(withheld ? null : tiles, report.isFleet);
const table = new RouteTable(report.rows, (row) => detail.show(row));
$("#routes .toolbar").addEventListener("input", refresh);
new ResizeObserver(showLearned).observe($("main"));
refresh();
