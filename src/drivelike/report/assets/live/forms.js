// The forms in which the dispatcher says what is to change.

const DOWNLOADS = [
  [null, "plan", "Table", "Every order with its vehicle and time. It can be opened here again."],
  [".html", "sheets", "Sheets", "One for each driver, to print or to send to a phone."],
  [".gpx", "routes", "GPX", "For a navigation device."],
  [".geojson", "routes", "GeoJSON", "For a map program."],
];
const MOST_OTHER_COLUMNS = 6;
const AS_ITS_DRIVER = "usual";
const FIRST = "first";

/** Opens a form. It stays open with the message if `submit`, which gets its fields, throws. */
function ask(selector, submit) {
  const dialog = $(selector);
  const [form, refusal] = ["form", ".refusal"].map((part) => dialog.querySelector(part));
  form.reset();
  refusal?.replaceChildren();
  dialog.querySelector(".close").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    refusal.replaceChildren();
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch ({ message }) {
      refusal.textContent = message;
    }
  };
  if (!dialog.open) dialog.showModal();
  return form.elements;
}

const filledIn = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== "" && value != null));
const dayOf = (row) => row?.day ?? row;
const mayTakeStops = ({ kind }) => kind === "route" || kind === "idle";
const vehiclesOf = (row) => distinct((dayOf(row)?.members ?? []).filter(mayTakeStops).map(({ vehicle }) => vehicle));
/** With its vehicle, since another route may have a stop of the same id. */
const referenceTo = ({ id, trip }) => (trip.row.vehicle ? `${id}@${trip.row.vehicle}` : id);

/** `after` is a stop's id, "" for first, or null for where that driver would put it. */
function moving(stop, vehicle, after) {
  const place = after === null ? "" : after ? `, after ${after}` : ", first";
  return [`Moved ${stop.id} to ${vehicle}${place}`, { move: [[referenceTo(stop), vehicle, after]] }, stop.trip.row, [stop.id]];
}

function askForDay(desk) {
  ask("#start", async ({ table, vehicles, matrix, capacity, ...options }) => {
    const files = { table: await upload(table), vehicles: await upload(vehicles), matrix: await upload(matrix) };
    await desk.begin({ ...files, ...filledIn({ ...options, capacity: capacity && Number(capacity) }) });
  });
}

function askForMove(desk, stop) {
  const { row } = stop.trip;
  let others = [];
  const fields = ask("#move", ({ vehicle, after }) =>
    desk.change(...moving(stop, vehicle, after === AS_ITS_DRIVER ? null : after === FIRST ? "" : others[after].id)));
  const tripsOf = (vehicle) => row.day.members.filter((own) => own.vehicle === vehicle);
  const summary = (own) => (own.kind === "idle" ? STAYS_BEHIND.idle : dotted(
    own.back != null && `back ${clock(own.back)}`, own.load && `load ${loadInWords(own.load, desk.step.report.measures, own.capacity)}`));
  $("#move-title").textContent = `Move ${stop.id}`;
  fields.vehicle.replaceChildren(...vehiclesOf(row).map((name) =>
    new Option(dotted(name, summary(tripsOf(name).at(-1))), name, name === row.vehicle, name === row.vehicle)));
  fields.vehicle.onchange = async () => {
    fields.after.replaceChildren(new Option("Where its driver would put it", AS_ITS_DRIVER));
    const vehicle = fields.vehicle.value;
    const stops = (await Promise.all(tripsOf(vehicle).map(drawingOf))).flatMap((drawing) => drawing.stops ?? []);
    if (vehicle !== fields.vehicle.value) return;
    const made = stops.filter(({ done }) => done).length;
    others = stops.slice(Math.max(0, made - 1)).filter(({ id, unordered }) => id !== stop.id && !unordered);
    if (!made) fields.after.append(new Option("First", FIRST));
    fields.after.append(...others.map((other, index) =>
      new Option(dotted(`After ${other.number}. ${other.id}`, other.arrival, detailsInWords(other).slice(0, 40)), index)));
  };
  fields.vehicle.onchange();
}

function askForOrder(desk) {
  const row = desk.view.table.chosen ?? desk.view.rows[0];
  const { columns, report: { measures = [] } } = desk.step;
  const headers = [...measures, ...columns.slice(0, MOST_OTHER_COLUMNS)];
  for (const field of $$("#add .own")) field.remove();
  $("#add fieldset").append(...headers.map((header, index) => element("label", { class: "own" }, capitalized(header),
    element("input", { name: index, autocomplete: "off", ...(index < measures.length && { type: "number", min: 0, step: "any", required: "" }) }))));

  const fields = ask("#add", async ({ file, place = "", ...given }) => {
    if (file.name) return desk.change(`Added ${file.name}`, { add: await upload(file) }, row);
    const [lat = "", lng = ""] = place.trim().split(/[\s,;]+/);
    const cells = Object.entries(filledIn({ ...given, depot: row.depot }));
    const order = { lat, lng, ...Object.fromEntries(cells.map(([name, value]) => [headers[name] ?? name, value])) };
    await desk.change(`Added ${given.stop_id}`, { add: [order] }, row, [given.stop_id.trim()]);
    return desk.view.find(given.stop_id.trim(), row);
  });
  fields.required_vehicle.replaceChildren(new Option("Whichever suits", ""), ...vehiclesOf(row).map((name) => new Option(name, name)));
  fields.file.onchange = () => ($("#add fieldset").disabled = fields.file.files.length > 0);
  fields.file.onchange();
}

function askForProgress(desk) {
  ask("#progress", async ({ file, now }) => {
    if (!file.name && !now) throw new Error("Give the visits, the time, or both.");
    const label = dotted(file.name && `Read ${file.name}`, now && `Timed from ${now}`);
    await desk.change(label, filledIn({ done: await upload(file), now }), desk.view.table.chosen);
  });
}

/** Its vehicle has made every stop up to this one, as planned. */
async function markDone(desk, last) {
  const { row } = last.trip;
  const trips = await Promise.all(row.day.members.filter(({ vehicle }) => vehicle === row.vehicle).map(drawingOf));
  const made = trips.flatMap(({ stops }) => stops).filter(({ number }) => number <= last.number);
  const done = made.map(({ id, number }) => ({ route_id: row.vehicle, stop_id: id, sequence: String(number) }));
  await desk.attempt(`${row.vehicle} is done up to ${last.id}`, { done }, row);
}

function offerFiles({ step, view }) {
  const dates = distinct(view.rows.map(({ date }) => date));
  $("#files ul").replaceChildren(...DOWNLOADS.map(([suffix, stem, title, use]) => {
    const name = dates.length === 1 && dates[0] ? `${stem}-${dates[0]}` : stem;
    const download = async () => save(await fileOf(step, suffix ?? step.suffix, name));
    return element("li", {}, element("button", { type: "button", onclick: download }, element("b", {}, title), element("small", {}, use)));
  }));
  ask("#files");
}
