"""Learning all networks of the method 'context' from a history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, chain

import numpy as np

from drivelike.arrays import positions
from drivelike.model.snapshot import ContextModel, Snapshot
from drivelike.model.zones import ZonedRoute, ZonedRoutes, by_depot, day_of, latest_day
from drivelike.parallel.pool import Pool
from drivelike.problem.route import DrivenRoute
from drivelike.sequencing.base import TrainingExample
from drivelike.sequencing.context.block import Features
from drivelike.sequencing.context.features import Memory, OtherDays
from drivelike.sequencing.context.ids import count_patterns, learn_scheme
from drivelike.sequencing.context.neighbour_network import fit_neighbour_network, sampled_neighbours
from drivelike.sequencing.context.neighbours import Neighbours, has_neighbourhoods
from drivelike.sequencing.context.network import predict_mean
from drivelike.sequencing.context.stop_network import ZoneView
from drivelike.sequencing.context.stop_training import (
    LEAST_REGULAR,
    OtherDayRounds,
    are_rounds,
    fit_stop_network,
    fit_without_zones,
    latest_routes,
    regular_share,
)
from drivelike.sequencing.context.training import Trainer
from drivelike.sequencing.context.zone_order import zone_costs
from drivelike.sequencing.zones import DrivenZones, ZoneTimes
from drivelike.solvers.compiled import CompiledSolver

_DESCRIBED_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Example(TrainingExample):
    """With what the networks learn from a route's travel times."""

    zones: DrivenZones
    neighbours: Neighbours | None
    """Of a route without zones."""

    @classmethod
    def of(cls, driven: DrivenRoute) -> Example:
        times = ZoneTimes.of(driven.route)
        order = np.append(0, times.zoning.order_in(driven.tour) + 1)
        neighbours = sampled_neighbours(driven) if has_neighbourhoods(driven.route) else None
        return cls(ZonedRoute.of(driven, times.zoning), DrivenZones(times.compact(), order), neighbours)


def fit_networks(model: Snapshot, examples: Sequence[Example], pool: Pool) -> Snapshot:
    """Regular rounds without zones get no networks for zones, if held-out routes show no need of them."""
    history, other_days = model.zoned, OtherDayRounds(model)
    scheme = learn_scheme(past.zoning.names for past in history)
    context = ContextModel(
        scheme, count_patterns(history, scheme, latest_day(history)), (), (), (), (), len(history)
    )
    regular = regular_share(other_days)
    latest, rounds = latest_routes(history) if regular >= LEAST_REGULAR else [], are_rounds(history, regular)
    may_do_without = (
        rounds and not model.settings.context.networks and all(own.neighbours for own in examples)
    )
    stop_network = fit_without_zones(other_days, latest, pool) if may_do_without else None
    if not stop_network:
        context, views = _with_zone_networks(context, model, examples, rounds, latest, pool)
        stop_network = fit_stop_network(other_days, list(zip(latest, views, strict=True)), pool)
    samples = [(own.zoned, own.neighbours) for own in examples if own.neighbours]
    neighbour_network = fit_neighbour_network(other_days, samples, pool)
    return replace(model, context=context, stop_network=stop_network, neighbour_network=neighbour_network)


def _with_zone_networks(
    context: ContextModel,
    model: Snapshot,
    examples: Sequence[Example],
    rounds: bool,
    to_view: ZonedRoutes,
    pool: Pool,
) -> tuple[ContextModel, list[ZoneView]]:
    """And what those networks make of some of the history's routes."""
    days = defaultdict(list)
    for example in examples:
        days[day_of(example.zoned)].append((example.zoned, example.zones))
    routes = list(chain(*days.values()))
    trainer = Trainer.of([past for past, _ in routes], model.settings.context)
    rngs = np.random.default_rng(model.settings.seed).spawn(trainer.networks(rounds))
    describe = OtherDays(Memory(context.scheme, context.id_counts, by_depot(model.zoned)), model.zoned)
    parts = [part for day in days.values() for part in batched(day, _DESCRIBED_AT_ONCE, strict=False)]
    with pool.keeping(describe.features, parts, "Describing routes") as kept:
        trained = kept.map(trainer.train, rngs, "Training networks")
        networks, (_, (pairs, nodes), losses) = tuple(own.parameters for own in trained), trained[0]
        context = replace(context, networks=networks, pair_features=pairs, node_features=nodes, losses=losses)
        rows = {past.key: (row, past, driven) for row, (past, driven) in enumerate(routes)}
        viewing = [rows[past.key] for past in to_view]
        return context, kept.map(partial(_zone_view, context), viewing, "Ordering zones", batch=256)


def _zone_view(
    context: ContextModel, described: Sequence[Features], route: tuple[int, ZonedRoute, DrivenZones]
) -> ZoneView:
    """Of the training route in this row, with its zones numbered by place again, as a new route's are."""
    row, past, driven = route
    features, by_place = described[row], positions(driven.order)
    pairs = features.pairs[np.ix_(by_place, by_place)].astype(np.float32)
    prediction = predict_mean(context.networks, pairs, features.nodes[by_place])
    order = CompiledSolver().solve(zone_costs(prediction, driven.times, context.lessons)).tour
    return ZoneView.of(prediction, order, driven.order[past.zoning.nodes])
