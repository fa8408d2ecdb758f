// The figures in the page's head, over the rows that the filters leave.

function totalTiles(rows) {
  const parts = rows.every((row) => row.members) ? rows.flatMap((row) => row.members) : rows;
  const [routes, left] = ["route", "unassigned"].map((kind) => parts.filter((row) => row.kind === kind));
  const having = (key, among) => among.filter((row) => row[key] != null);
  const total = (key, among) => sum(among.map((row) => row[key] ?? 0));
  const tile = (label, value, remark, alarm) =>
    element("div", { class: alarm }, element("dt", {}, label), element("dd", {}, value, " ", element("small", {}, remark)));

  const mean = (label, key, show, remark) => {
    const known = having(key, rows);
    return known.length > 0 && tile(label, show(total(key, known) / known.length), remark);
  };
  const added = (label, key, show, drivenKey) => {
    const [known, both] = [having(key, routes), having(drivenKey, routes)];
    const theirs = total(drivenKey, both);
    return known.length > 0 && tile(label, show(total(key, known)), theirs > 0 && `${percent(total(key, both) / theirs)} of driven`);
  };
  const [late, drivenLate] = [total("late", routes), having("drivenLate", routes).length > 0 && total("drivenLate", routes)];
  return [
    tile("Routes", count(routes.length), plural(total("stops", routes), "stop")),
    left.length > 0 && tile("Without a route", count(total("stops", left)), null, "flagged"),
    mean("Mean score", "score", (score) => score.toFixed(4), "lower is better"),
    mean("Arc difference", "arcDifference", percent) || mean("Same legs", "sharedLegs", percent),
    mean("Route difference", "routeDifference", percent),
    added("Hours", "hours", hundredths) || added("Driving", "seconds", (seconds) => `${count(seconds / 3600)} h`, "drivenSeconds"),
    added("Distance", "km", (km) => `${tenths(km)} km`, "drivenKm"),
    tile("Late stops", count(late), drivenLate !== false && `driven ${count(drivenLate)}`, late > 0 && "late"),
  ].filter(Boolean);
}
