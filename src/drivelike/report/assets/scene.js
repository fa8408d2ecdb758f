// A row's drawing, unpacked and laid out as the maps need it.

const SIDES = ["proposed", "driven"];

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function sceneOf(drawing, isFleet) {
  const nearLng = drawing.places.find(([lat]) => lat != null)?.[1] ?? 0;
  const locate = (place) => (place?.[0] == null ? null : project(place, nearLng));
  const points = drawing.places.map(locate);
  const flags = new Map(Object.entries(drawing.flags));
  const members = drawing.groupNames.map(() => []);
  points.forEach((point, stop) => point && members[drawing.groups[stop]]?.push(point));
  const side = (trips, others) => ({ legs: legsOf(trips, others), visits: visitsOf(trips, drawing, flags) });
  const [proposed, driven] = [side(drawing.proposed, drawing.driven), side(drawing.driven, drawing.proposed)];

  const visited = new Set([...proposed.visits, ...driven.visits].map(({ stop }) => stop));
  drawing.ids.forEach((id, stop) => {
    if (!visited.has(stop)) proposed.visits.unshift({ stop, colour: colourOf(-1), flag: flags.get(id) });
  });
  return {
    drawing, flags, points, proposed, driven,
    located: points.filter(Boolean),
    depot: locate(drawing.depot),
    zones: isFleet ? [] : members.map((own, group) => ({ group, hull: convexHull(own) })),
  };
}

function legsOf(trips, otherTrips) {
  const pairs = ({ stops }) => [DEPOT, ...stops].map((from, step) => [from, stops[step] ?? DEPOT]);
  const others = new Set(otherTrips.flatMap(pairs).map(String));
  return trips.flatMap((trip, vehicle) => pairs(trip).map(([from, to]) => ({
    from, to,
    atDepot: from === DEPOT ? "leaving" : to === DEPOT ? "returning" : null,
    differs: others.size > 0 && !others.has(String([from, to])),
    colour: trips.length > 1 && !others.size ? colourOf(vehicle) : null,
  })));
}

/** In the order in which they deserve a number on a crowded map. */
function visitsOf(trips, { ids, groups }, flags) {
  const visits = trips.flatMap(({ stops, arrivals, late }) => stops.map((stop, step) => ({
    stop,
    number: step + 1,
    colour: colourOf(groups[stop]),
    arrival: arrivals[step],
    late: late[step],
    flag: flags.get(ids[stop]),
    isEnd: step === 0 || step === stops.length - 1,
    opensZone: groups[stop] !== groups[stops[step - 1]],
  })));
  const weight = ({ late, flag, isEnd, opensZone }) => 4 * Boolean(late || flag) + 2 * isEnd + opensZone;
  return visits.sort((a, b) => weight(b) - weight(a));
}
