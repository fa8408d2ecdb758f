// A row's drawing, unpacked and laid out as the list and the maps need it.

const SIDES = ["proposed", "driven"];
const FAN_GAP = 25;

function inflated(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const drawingOf = (row) => (row.unpacked ??= row.drawing ? inflated(row.drawing).json() : Promise.resolve({}));

/** A day's scene is made of its routes'. A route's has the rest of its day in the background. */
async function sceneOf(row, isFleet) {
  const members = row.members ?? [row];
  const neighbours = row.day?.members.filter((other) => other !== row) ?? [];
  const [[own], drawings, around] = await Promise.all([[row], members, neighbours].map((rows) => Promise.all(rows.map(drawingOf))));

  const nearLng = [...drawings, ...around].flatMap(({ stops = [] }) => stops).find(({ place }) => place)?.place[1] ?? 0;
  const located = (stop, more) =>
    stop && { ...stop, key: stop.label ?? stop.id, point: stop.place && project(stop.place, nearLng), ...more };
  const trips = drawings.map(({ stops = [], start, home, kmHome }, index) => {
    const trip = { row: members[index], start: located(start), home: located(home), kmHome };
    return Object.assign(trip, { stops: stops.map((stop) => located(stop, { trip, mark: trip.row.mark ?? (stop.number && 0) })) });
  });
  const stops = trips.flatMap((trip) => trip.stops);
  const zones = isFleet || row.members ? [] : colourByZone(stops);

  const byKey = new Map(stops.map((stop) => [stop.key, stop]));
  const { start, home } = trips.find((trip) => trip.start) ?? {};
  const drivenTrips = (own.driven ?? []).map((visits) => ({ start, home, stops: visits.map((visit) => {
    const twin = byKey.get(visit.id);
    const stop = located({ place: twin?.place, ...visit }, { twin, isDriven: true, mark: twin?.mark, colour: twin?.colour });
    if (twin) twin.twin = stop;
    return stop;
  }) }));

  const ends = trips.flatMap((trip) => [trip.start, trip.home]).filter((end) => end?.point);
  const depots = [...new Map(ends.map((end) => [String(end.place), end])).values()];
  const others = around.flatMap(({ stops: theirs = [] }, index) => theirs.map((stop) => located(stop, { mark: neighbours[index].mark })));
  return {
    row, trips, stops, zones, depots,
    proposed: sideOf(trips, drivenTrips, depots),
    driven: sideOf(drivenTrips, trips, depots),
    background: others.filter(({ point }) => point),
    framed: framed(stops.length ? stops : others),
  };
}

/** Zones take colours in the proposed order, so that those which follow each other differ. */
function colourByZone(stops) {
  const zoned = Map.groupBy(stops.filter(({ zone, point, unordered }) => zone && point && !unordered), ({ zone }) => zone);
  return Array.from(zoned.values(), (own, index) => {
    const colour = COLOURS[index % COLOURS.length];
    for (const stop of own) Object.assign(stop, { colour, mark: 0 });
    return { colour, hull: convexHull(own.map(({ point }) => point)) };
  });
}

/** The points to fit the map to. A stop that could not be ordered may lie on another continent. */
function framed(stops) {
  const [doubtful, sure] = split(stops.filter(({ point }) => point), ({ unordered }) => unordered)
    .map((own) => own.map(({ point }) => point));
  if (!sure.length) return doubtful;
  const apart = ([x, y]) => Math.hypot(x - sure[0][0], y - sure[0][1]);
  const reach = Math.max(2 * largest(sure.map(apart)), 20 / EQUATOR_KM);
  return [...sure, ...doubtful.filter((point) => apart(point) <= reach)];
}

function sideOf(trips, otherTrips, depots) {
  const pairs = ({ start, stops, home }) => {
    const way = [start, ...stops.filter(({ unordered }) => !unordered), home].filter(Boolean);
    return way.slice(1).map((to, step) => [way[step], to]);
  };
  const nameOf = ([from, to]) => `${from.key}\n${to.key}`;
  const others = new Set(otherTrips.flatMap(pairs).map(nameOf));
  const legs = trips.flatMap((trip) => pairs(trip).map(([from, to]) => ({
    from, to,
    atDepot: from === trip.start ? "leaving" : to === trip.home ? "returning" : null,
    differs: others.size > 0 && !others.has(nameOf([from, to])),
    colour: others.size || (from.colour ?? to.colour) ? null : colourOf(trip.row.mark ?? 0),
  })));

  for (const { stops } of trips) {
    stops.forEach((stop, step) => {
      const [isEnd, opensZone] = [step === 0 || step === stops.length - 1, stop.zone !== stops[step - 1]?.zone];
      stop.weight = 4 * Boolean(stop.late || stop.flag) + 2 * isEnd + opensZone;
    });
  }
  const stops = trips.flatMap((trip) => trip.stops).filter(({ point }) => point);
  fanOut(stops, depots);
  // In the order in which they deserve a number on a crowded map.
  return { trips, legs: legs.filter(({ from, to }) => from.point && to.point), stops: stops.sort((a, b) => b.weight - a.weight) };
}

/** Stops at one place, to within about ten metres, get an offset in pixels, so that none hides another. */
function fanOut(stops, depots) {
  const cellOf = ({ place }) => `${Math.round(place[0] * 1e4)} ${Math.round(place[1] * 1e4)}`;
  const atDepots = new Set(depots.map(cellOf));
  for (const [cell, own] of Map.groupBy(stops, cellOf)) {
    const isCovered = atDepots.has(cell);
    if (own.length === 1 && !isCovered) continue;
    own.forEach((stop, index) => {
      const [radius, turn] = own.length <= 8 && !isCovered
        ? [FAN_GAP / 2 / Math.sin(Math.PI / own.length), index / own.length - 1 / 4]
        : [0.66 * FAN_GAP * Math.sqrt(index + (isCovered ? 4 : 0.5)), 0.382 * index]; // A sunflower's seeds.
      stop.offset = [radius * Math.sin(2 * Math.PI * turn), -radius * Math.cos(2 * Math.PI * turn)];
    });
  }
}
