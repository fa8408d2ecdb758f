"""From driven routes to a model, and from a model and more routes to a newer one."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count, takewhile
from pathlib import Path

from msgspec import structs

from drivelike.assignment.methods import ASSIGNERS
from drivelike.errors import InputError, ModelError, RouteError
from drivelike.fitting.accidents import refuse_accidents, without_stray_dates
from drivelike.fitting.calibration import calibrated
from drivelike.io.files import exclusive
from drivelike.model.snapshot import Snapshot, kept_settings
from drivelike.model.storage import MANIFEST, check_folder, load, write_model
from drivelike.model.zones import ZonedRoute, ZoneSpellings, by_depot
from drivelike.parallel.pool import Pool
from drivelike.problem.day import RouteKey, Source
from drivelike.problem.history import History, PastRoute, known_name, name_key
from drivelike.problem.wording import counted
from drivelike.sequencing import sequencer_named
from drivelike.sequencing.base import Sequencer, Shortest, TrainingExample
from drivelike.settings import Settings
from drivelike.travel.pace import Pace
from drivelike.travel.roads import Roads, check_travel, travel_kind
from drivelike.travel.stamps import learn_pace

log = logging.getLogger(__name__)


def fit_model(history: History, settings: Settings, pool: Pool) -> Snapshot:
    """Learn all that a model knows: the pace, the order of stops, and who takes what."""
    history = without_stray_dates(history)
    roads = Roads(settings, learn_pace(history.routes), history.travel)
    sequencer = sequencer_named(settings.method)
    routes, examples = prepared(history, sequencer, roads, pool)
    roads = replace(roads, pace=learn_pace(routes))  # They now hold the given times of their legs too.
    _log_pace(roads.pace)
    zoned = tuple(example.zoned for example in examples)
    model = Snapshot(
        kept_settings(settings),
        tuple(routes),
        zoned,
        pace=roads.pace,
        travel=travel_kind(history.travel, history.routes),
    )
    if examples:
        model = sequencer.fit(model, examples, pool)
    else:
        model = replace(model, settings=structs.replace(model.settings, method="shortest"))
    model = _refitted(model, {past.key.depot for past in routes}, roads)
    return calibrated(model, history, routes, settings, pool)


def update_model(model: Snapshot, history: History, settings: Settings, pool: Pool) -> Snapshot:
    """A route that the model holds is replaced if it differs. If none differs, returns `model` itself."""
    history, settings = without_stray_dates(_in_its_names(history, model), model), model.governing(settings)
    check_travel(model.travel, travel_kind(history.travel, history.routes))
    roads = model.roads(settings, history.travel)
    offered, examples = prepared(history, Shortest, roads, pool)  # An update needs no more than the zones.
    known = {past.key: past for past in model.history}
    added = [past for past in offered if past.key not in known or not past.same_as(known[past.key])]
    corrected = [known[past.key] for past in added if past.key in known]
    if not history.force:
        refuse_accidents(model, added)
    counts = len(added) - len(corrected), len(corrected), len(offered) - len(added)
    log.info("Routes: %d new, %d corrected, %d already known.", *counts)
    # A corrected route may have fewer trips.
    later_trips = (takewhile(known.__contains__, map(past.key.of_trip, count(2))) for past in corrected)
    removed = set(chain.from_iterable(later_trips))
    if not added:
        return model
    changed = {past.key for past in added}
    zoned = [example.zoned for example in examples if example.zoned.key in changed]
    newer = with_routes(model, added, zoned, roads, removed)
    if newer.pace != model.pace:
        _log_pace(newer.pace)
    return calibrated(newer, history, [past for past in added if past.key not in known], settings, pool)


def with_routes(
    model: Snapshot,
    routes: Sequence[PastRoute],
    zoned: Sequence[ZonedRoute],
    roads: Roads,
    removed: Collection[RouteKey] = (),
) -> Snapshot:
    """The model with these routes, each in place of any earlier version, and without those `removed`."""
    zones = {past.key: past for past in model.zoned}
    given, fresh = {past.key for past in routes}, {past.key: past for past in zoned}
    outdated = {*given, *removed}
    added = [past for past in zoned if past.key not in zones or not past.same_as(zones[past.key])]
    unchanged = fresh.keys() - {past.key for past in added}
    gone = sorted(outdated & zones.keys() - unchanged, key=RouteKey.chronologically)
    replaced = [zones.pop(key) for key in gone]
    history = [*(past for past in model.history if past.key not in outdated), *routes]
    model = replace(model, history=_oldest_first(history), zoned=_oldest_first([*zones.values(), *added]))
    model = _with_pace(model, outdated)
    if added or replaced:
        model = sequencer_named(model.method).update(model, added, replaced, roads.settings)
    return _refitted(model, {key.depot for key in outdated}, replace(roads, pace=model.pace))


def _with_pace(model: Snapshot, outdated: Collection[RouteKey]) -> Snapshot:
    before = model.pace or Pace()
    pace = learn_pace(model.history, [own for own in before.timings if own.route not in outdated])
    if pace or before.depots or before.timings:  # Otherwise it never came from arrival times.
        return replace(model, pace=pace, ranges=model.ranges if pace else None)
    return model


def _refitted(model: Snapshot, depots: Collection[str], roads: Roads) -> Snapshot:
    """With the assigner's parts made again for these depots. One without routes loses its own."""
    weights = {depot: own for depot, own in model.stop_weights.items() if depot not in depots}
    areas = {depot: own for depot, own in model.areas.items() if depot not in depots}
    model = replace(model, stop_weights=weights, areas=areas)
    driven = sorted(by_depot(model.history).keys() & depots)
    return ASSIGNERS[model.settings.fleet.method].fit(model, driven, roads)


def prepared(
    history: History, sequencer: type[Sequencer], roads: Roads, pool: Pool
) -> tuple[list[PastRoute], list[TrainingExample]]:
    """The usable routes, oldest first, and what the sequencer keeps of those that have coordinates."""
    outcomes = list(pool.map(partial(prepare, sequencer, roads), history.routes, "Reading routes", batch=64))
    faults = [outcome for outcome in outcomes if isinstance(outcome, RouteError)]
    if len(faults) == len(outcomes):
        cause = f"; the first of {len(faults):,} faults is in {faults[0]}" if faults else ""
        raise InputError(f"the history holds no usable route{cause}")
    for fault in faults:
        log.warning("Skipped %s", fault)
    usable = [own for own in outcomes if isinstance(own, tuple)]
    usable.sort(key=lambda own: own[0].key.chronologically())
    return [past for past, _ in usable], [example for _, example in usable if example]


def prepare(
    sequencer: type[Sequencer], roads: Roads, source: Source[PastRoute]
) -> tuple[PastRoute, TrainingExample | None] | RouteError:
    """One route as a model keeps it, and as the sequencer does. A fault costs no other route."""
    try:
        driven, past = roads.driven(source.load())
    except RouteError as fault:
        return fault
    kept = replace(past, day=replace(past.day, travel=None), planned=None)
    return kept, sequencer.example(driven) if driven.route.is_located else None


def _oldest_first[Keyed: (PastRoute, ZonedRoute)](routes: Sequence[Keyed]) -> tuple[Keyed, ...]:
    return tuple(sorted(routes, key=lambda past: past.key.chronologically()))


def _in_its_names(history: History, model: Snapshot) -> History:
    spellings = ZoneSpellings(model.zoned)
    names = {name_key(past.vehicle.name): past.vehicle.name for past in model.history}
    ids = {name_key(past.vehicle.route_id): past.vehicle.route_id for past in model.history}

    def renamed(past: Source[PastRoute]) -> Source[PastRoute]:
        if not isinstance(past, PastRoute):
            return past
        depot = past.day.depot._replace(name=known_name(model.territories, past.day))
        name, route_id = past.vehicle.name, past.vehicle.route_id
        name, route_id = names.get(name_key(name), name), ids.get(name_key(route_id), route_id)
        vehicles = (replace(past.vehicle, name=name, route_id=route_id),)
        return replace(past, day=replace(spellings.applied_to(past.day), depot=depot, vehicles=vehicles))

    routes = list(map(renamed, history.routes))
    keys = [past.key for past in routes if isinstance(past, PastRoute)]
    # Otherwise only their depots' names tell some routes apart.
    return replace(history, routes=routes) if len(set(keys)) == len(keys) else history


def _log_pace(pace: Pace | None) -> None:
    if pace and pace.at("") != Pace():
        near, far = 3.6 * pace.metres_per_second, 3.6 * pace.far_metres_per_second
        driving = f"{near:.0f} km/h on short legs and {far:.0f} on long ones, as the crow flies"
        if pace.time_factor != 1:
            driving = f"that driving takes {pace.time_factor:.2f} times what the matrix or server says"
        minutes = (pace.service_seconds + pace.parking_seconds) / 60
        log.info("Arrival times show %s, and %.1f minutes a stop.", driving, minutes)


def build_into(folder: Path, history: History, settings: Settings) -> None:
    """Fit a model and save it. No other run can write to the folder meanwhile."""
    check_folder(folder)
    with exclusive(folder), Pool(settings) as pool:
        write_model(model := fit_model(history, settings, pool), folder)
    methods = model.method, model.settings.fleet.method
    log.info("Learned '%s' and '%s' from %s: %s", *methods, counted(len(model.history), "route"), folder)


def change_in(folder: Path, change: Callable[[Snapshot], Snapshot]) -> None:
    """Replace a saved model by what `change` makes of it, likewise."""
    if not (folder / MANIFEST).is_file():  # Taking the lock would leave a file there.
        raise ModelError(f"{folder} holds no model; build one first")
    with exclusive(folder):
        before = load(folder)
        if (model := change(before)) is not before:
            write_model(model, folder)
    state = "still" if model is before else "now"
    log.info("The model %s has %s: %s", state, counted(len(model.history), "route"), folder)
