// Moving a stop by dragging its line onto a vehicle, or onto the stop that it is to follow.

function allowDragging(desk) {
  const { table, detail: { list } } = desk.view;
  let [dragged, marked] = [null, null];
  const mark = (node) => {
    marked?.classList.remove("target");
    node?.classList.add("target");
    marked = node;
  };
  const placeAt = (target) => {
    const [row, before] = [table.rowAt(target), list.stopAt(target)];
    const taker = row ?? before?.trip.row;
    if (!dragged || !taker || before === dragged || !mayTakeStops(taker) || taker.day !== dragged.trip.row.day) return null;
    return [taker.vehicle, before?.id ?? null];
  };

  $("#stop-list").addEventListener("dragstart", ({ target, dataTransfer }) => {
    dragged = target instanceof Element ? list.stopAt(target) : null;
    if (dragged) dataTransfer.setData("application/x-stop", dragged.id);
  });
  addEventListener("dragover", (event) => {
    const isPlace = event.target instanceof Element && placeAt(event.target);
    mark(isPlace ? event.target.closest("tr, .stop") : null);
    if (isPlace) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    const place = marked && placeAt(marked);
    if (!place) return;
    event.preventDefault();
    desk.attempt(...moving(dragged, ...place));
  });
  addEventListener("dragend", () => {
    dragged = null;
    mark(null);
  });
}
