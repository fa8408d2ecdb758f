// The live page: the report's view of a plan, with buttons that change it.

const { tiles } = JSON.parse($("#content").textContent);

function stopActions(stop) {
  const { row } = stop.trip;
  const cancel = () => desk.attempt(`Cancelled ${stop.id}`, { cancel: [referenceTo(stop)] }, row, [stop.id]);
  return stop.done ? [] : [
    vehiclesOf(row).length > 0 && button("Move…", () => askForMove(desk, stop)),
    button("Cancel order", cancel),
    !stop.unordered && button("Done up to here", () => markDone(desk, stop)),
  ].filter(Boolean);
}

function routeActions(row) {
  // A vehicle is taken out by its name, which would also hit another depot's of that name.
  const hasNamesake = desk.view.rows.some((other) => other.vehicle === row.vehicle && other.date === row.date && other.depot !== row.depot);
  const takeOut = () => desk.attempt(`Took ${row.vehicle} out`, { without: [row.vehicle] }, row);
  const refusal = hasNamesake && { disabled: "", title: "Another depot has a vehicle of this name. Plan the depots apart to take it out." };
  return mayTakeStops(row) ? [button("Take out", takeOut, refusal || {})] : [];
}

const desk = new Desk(new PlanView(tiles, { stopActions, routeActions, mayDrag: (stop) => !stop.done }), () => askForDay(desk));
allowDragging(desk);
$("#new-day").onclick = () => askForDay(desk);
$("#add-order").onclick = () => askForOrder(desk);
$("#give-progress").onclick = () => askForProgress(desk);
$("#show-files").onclick = () => offerFiles(desk);
$("#show-log").onclick = () => ask("#log");
$("#start").addEventListener("close", () => desk.step || $("#start").showModal());
