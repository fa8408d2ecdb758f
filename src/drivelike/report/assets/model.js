// What the model learned: its preferences, and its loss per epoch.

const HABITS_SHOWN = 40;

/** The entries of a mapping by depot: all of them, or one depot's. */
const ofDepot = (byDepot, depot) => Object.entries(byDepot).filter(([name]) => !depot || name === depot);

function showHabits(habitsByDepot, depot) {
  const depots = ofDepot(habitsByDepot, depot);
  // Each depot's are ranked already; the depots take turns.
  const habits = depots
    .flatMap(([name, own]) => own.map((habit, rank) => ({ ...habit, rank, depot: name })))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, HABITS_SHOWN);
  const longest = largest(habits.map(({ km }) => km));
  const lines = habits.map(({ origin, chosen, nearest, days, share, km, nearest_km: nearestKm, depot: name }) => {
    const style = `--nearest: ${percent(nearestKm / longest)}; --chosen-km: ${percent(km / longest)}`;
    return element("tr", {},
      element("td", { title: origin }, depots.length > 1 ? element("small", {}, `${name} `) : "", origin),
      element("td", { title: chosen }, chosen),
      element("td", { title: nearest }, nearest),
      element("td", { title: `${distance(km)} instead of ${distance(nearestKm)}` },
        element("i", { class: "reach", style }), `+${distance(km - nearestKm)}`),
      element("td", { class: "number" }, `${days} of ${Math.round(days / share)}`));
  });
  $("#habits tbody").replaceChildren(...lines);
  $("#habits .scrolls").hidden = !habits.length;
  $("#habits .empty").hidden = habits.length > 0;
}

function showLosses(lossesByDepot, depot) {
  const names = Object.keys(lossesByDepot);
  const series = ofDepot(lossesByDepot, depot).map(([name, losses]) =>
    ({ name, losses, colour: colourOf(names.indexOf(name)) }));
  $("#losses .chart").hidden = !series.length;
  $("#losses .empty").hidden = series.length > 0;
  $("#losses .series").replaceChildren(...series.map(({ name, losses, colour }) =>
    element("li", {}, element("i", { class: "key leg", style: `background: ${colour}` }),
      `${name} ${+losses[0].toPrecision(3)} → ${+losses.at(-1).toPrecision(3)}`)));
  if (!series.length) return;

  const { clientWidth: width, clientHeight: height } = $("#losses .chart");
  const epochs = largest(series.map(({ losses }) => losses.length));
  const x = (epoch) => 40 + ((width - 60) * (epoch - 1)) / Math.max(1, epochs - 1);
  const y = (share) => 8 + (height - 28) * (1 - share);
  const grid = [0, 0.5, 1].flatMap((share) => [
    shape("line", { x1: x(1), x2: width - 20, y1: y(share), y2: y(share) }),
    shape("text", { x: x(1) - 8, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ]);
  const ticks = new Set([0, 1, 2, 3, 4, 5].map((fifth) => Math.max(1, Math.round((epochs * fifth) / 5))));
  const labels = Array.from(ticks, (epoch) =>
    shape("text", { x: x(epoch), y: height - 2, "text-anchor": "middle" }, epoch === 1 ? "epoch 1" : epoch));
  const curves = series.map(({ name, losses, colour }) => {
    const worst = largest(losses) || 1;
    const points = losses.map((loss, index) => [x(index + 1), y(loss / worst)]);
    // The first point is doubled, so that a single epoch shows as a dot.
    return shape("polyline", { points: [points[0], ...points].join(" "), stroke: colour }, shape("title", {}, name));
  });
  $("#losses svg").replaceChildren(...grid, ...labels, ...curves);
}
