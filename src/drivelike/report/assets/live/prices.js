// What a change cost, in words.

const signed = (number, text) => `${number < 0 ? "−" : number > 0 ? "+" : "±"}${text}`;

/** The differences between two steps' costs, and what else the change did to stops other than `subjects`. */
function priceOf(before, after, subjects) {
  const others = after.changes.filter(([stop]) => !subjects.includes(stop));
  const faultsOf = ({ report }) => report.rows.flatMap(({ name, faults = [] }) => faults.map((fault) => `${name}: ${fault}`));
  const known = new Set(faultsOf(before));
  return {
    faults: faultsOf(after).filter((fault) => !known.has(fault)),
    ...Object.fromEntries(Object.entries(after.cost).map(([key, value]) => [key, value - before.cost[key]])),
    also: Array.from(Map.groupBy(others, ([, kind]) => kind), ([kind, own]) =>
      `${own.length === 1 ? own[0][0] : plural(own.length, "stop")} ${kind}`).join(", "),
  };
}

function priceTags(price) {
  if (!price) return [];
  const chip = (number, text, isGrave) =>
    element("span", { class: `chip ${number > 0 ? "worse" : number < 0 ? "better" : ""} ${isGrave ? "grave" : ""}` }, signed(number, text));
  const [minutes, km] = [Math.round(price.minutes), Math.round(10 * price.km) / 10];
  return [
    chip(minutes, `${count(Math.abs(minutes))} min`),
    chip(price.late, plural(Math.abs(price.late), "late stop"), true),
    chip(km, `${tenths(Math.abs(km))} km`),
    price.unassigned !== 0 && chip(price.unassigned, `${count(Math.abs(price.unassigned))} without a route`, true),
    price.faults.length > 0 && element("span", { class: "chip worse grave" },
      price.faults.length === 1 ? price.faults[0] : `${plural(price.faults.length, "route")} break a rule`),
    price.also && element("small", {}, price.also),
  ].filter(Boolean);
}
