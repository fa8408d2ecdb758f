// The panel of the chosen route: its maps, figures and notes.

class Detail {
  #maps;
  #isFleet;
  #row = null;
  #scene = null;

  constructor(tiles, isFleet) {
    this.#isFleet = isFleet;
    this.#maps = new Maps(tiles, (stop, event) => this.#describe(stop, event));
    $("#zoom-in").addEventListener("click", () => this.#maps.zoom(1.6));
    $("#zoom-out").addEventListener("click", () => this.#maps.zoom(1 / 1.6));
    $("#fit-stops").addEventListener("click", () => this.#maps.fit());
    $("#fit-depot").addEventListener("click", () => this.#maps.fit(true));
    $("#widen").addEventListener("click", ({ target }) => {
      target.ariaPressed = $("main").classList.toggle("wide");
    });
  }

  async show(row) {
    this.#row = row;
    const drawing = row.drawing && (await unpack(row.drawing));
    if (row !== this.#row) return; // Another was chosen meanwhile.
    const scene = (this.#scene = drawing ? sceneOf(drawing, this.#isFleet) : null);

    const title = [row.name, row.depot, row.date].filter(Boolean).join(" · ");
    Object.assign($("#route-name"), { title, textContent: title });
    $("#proposed span").textContent = figures(row.seconds, row.km, row.late, row.sharedLegs);
    $("#driven span").textContent = figures(row.drivenSeconds, row.drivenKm, row.drivenLate);
    $("#driven").hidden = $("#differs").hidden = !drawing?.driven.length;
    $("#late").hidden = !row.late && !row.drivenLate;
    $("#flagged").hidden = !scene?.proposed.visits.some(({ flag }) => flag);
    $("#fit-depot").disabled = !scene?.depot;
    for (const side of SIDES) {
      $(`#${side} .groups`).replaceChildren(...(scene?.zones.length > 1 ? zoneRuns(drawing, side) : []));
    }
    $("#notes").replaceChildren(...notes(row, scene));
    this.#maps.show(scene);
  }

  #describe(stop, event) {
    const tooltip = $("#tooltip");
    tooltip.hidden = stop === null;
    if (tooltip.hidden) return;
    const { ids, groups, groupNames, byClock } = this.#scene.drawing;
    const visits = SIDES.flatMap((side) => this.#scene[side].visits
      .filter((visit) => visit.stop === stop && visit.number)
      .map(({ number, arrival, late }) => [
        `${side}: stop ${number}`,
        arrival != null && (byClock ? `at ${clock(arrival)}` : `after ${clock(arrival)} h`),
        late && `${late} min late`,
      ].filter(Boolean).join(", ")));
    const lines = [groupNames[groups[stop]], ...visits, this.#scene.flags.get(ids[stop])].filter(Boolean);
    tooltip.replaceChildren(element("b", {}, ids[stop]), ` · ${lines.join("\n")}`);
    const panel = $("#detail").getBoundingClientRect();
    const half = tooltip.offsetWidth / 2;
    tooltip.style.left = `${clamp(event.clientX - panel.left, half, panel.width - half)}px`;
    tooltip.style.top = `${event.clientY - panel.top}px`;
  }
}

function figures(seconds, km, late, sharedLegs) {
  return [
    seconds != null && `${hours(seconds)} driving`,
    km != null && distance(km),
    late != null && `${late} late`,
    sharedLegs != null && `${percent(sharedLegs)} same legs`,
  ].filter(Boolean).join(" · ");
}

/** A strip of the zones in visiting order, each as wide as its run of stops. */
function zoneRuns({ groups, groupNames, ...trips }, side) {
  const runs = [];
  for (const group of trips[side].flatMap(({ stops }) => stops.map((stop) => groups[stop]))) {
    if (runs.at(-1)?.group === group) runs.at(-1).stops += 1;
    else runs.push({ group, stops: 1 });
  }
  return runs.map(({ group, stops }) =>
    element("li", { title: groupNames[group], style: `flex-grow: ${stops}; background: ${colourOf(group)}` }));
}

function notes(row, scene) {
  const note = (kind, subject, text) => element("li", { class: kind }, element("b", {}, subject), ` ${text}`);
  const lateVisits = scene?.proposed.visits.filter(({ late }) => late).sort((a, b) => a.number - b.number) ?? [];
  return [
    ...(row.faults ?? []).map((fault) => note("flagged", "Route:", fault)),
    ...Array.from(scene?.flags ?? [], ([id, why]) => note("flagged", `Stop ${id}`, why)),
    ...lateVisits.map(({ stop, number, late }) =>
      note("late", `Stop ${scene.drawing.ids[stop]}`, `(number ${number}) is ${late} min late`)),
  ];
}
