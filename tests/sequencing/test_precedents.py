from dataclasses import replace

import numpy as np
import pytest

from drivelike.geography import distances, to_metres
from drivelike.model.sparse import Counts
from drivelike.model.zones import Zoning
from drivelike.sequencing.base import Shortest
from drivelike.sequencing.context.precedents import CELL_DEGREES, NEAR_METRES, PlaceIndex, Precedents
from drivelike.sequencing.zones import zoning_of
from tests.sample_routes import CITY

DRIVEN = next(CITY.history())
PAST = Shortest.example(DRIVEN).zoned
DAY = PAST.key.date.toordinal()


def test_matching_by_place_agrees_with_the_obvious_way():
    jitter = np.random.default_rng(0).normal(0, 0.0007, PAST.zoning.coordinates.shape)
    zoning = replace(PAST.zoning, coordinates=PAST.zoning.coordinates + jitter)
    apart = distances(to_metres(zoning.coordinates), to_metres(PAST.zoning.coordinates))
    strength, done = (
        1 / (1 + (apart.min(axis=1) / NEAR_METRES) ** 2) ** 2,
        (apart.argmin(axis=1) + 0.5) / len(apart),
    )
    zones = [zoning.zone_of == zone for zone in range(len(zoning.names))]
    match = np.array([1, *(strength[own].mean() for own in zones)])
    progress = np.array([0, *(np.average(done[own], weights=strength[own]) for own in zones)])
    evidence = (
        PAST.weight * (match @ zoning.shares) * np.outer(match, match) * ~np.eye(len(match), dtype=bool)
    )

    by_place, _ = Precedents([PAST]).features(zoning, DAY)
    assert by_place.pairs["overlap.evidence"] == pytest.approx(np.log1p(4 * evidence), abs=1e-5)
    assert by_place.pairs["overlap.ahead"] == pytest.approx(
        (progress - progress[:, None]) * evidence / (evidence + 0.05), abs=1e-5
    )


def test_a_repeated_route_shows_its_legs_by_id():
    zoning = zoning_of(DRIVEN.route)
    order = np.append(0, zoning.order_in(DRIVEN.tour) + 1)
    _, by_id = Precedents([PAST]).features(zoning, DAY)
    assert np.array_equal(by_id.pairs["same_ids.next_zone"].argmax(axis=1)[order], np.roll(order, -1))


def test_the_same_ids_in_another_place_have_no_precedent():
    elsewhere = replace(PAST.zoning, coordinates=PAST.zoning.coordinates + 0.5)
    by_place, by_id = Precedents([PAST]).features(elsewhere, DAY)
    assert not np.any([*by_place.pairs.values(), *by_id.pairs.values()])


def test_a_recent_day_outweighs_an_old_one():
    zoning = PAST.zoning
    backwards = Zoning(
        zoning.names[::-1], zoning.zone_of.max() - zoning.zone_of[::-1], zoning.coordinates[::-1]
    )
    later = replace(PAST, key=PAST.key._replace(date=PAST.key.date.replace(month=4)), zoning=backwards)
    by_place, _ = Precedents([PAST, later]).features(zoning, later.key.date.toordinal() + 1)
    assert by_place.pairs["overlap.later"][1, -1] < -0.2  # The first zone is no longer taken before the last.


def test_counts_are_found_by_their_keys():
    rng = np.random.default_rng(0)
    for size in (1, 2, 7, 100):
        counts = Counts.of(rng.integers(-60, 60, size), rng.random((size, 2)))
        rows, wanted = dict(zip(counts.keys, counts.totals.tolist(), strict=True)), np.arange(-70, 70)
        assert counts.at(wanted).tolist() == [rows.get(key, [0, 0]) for key in wanted]


def test_the_index_counts_the_cells_that_routes_share():
    routes = list(np.random.default_rng(0).normal((-33, -70), 0.01, (6, 30, 2)))
    cells = [set(map(tuple, np.floor(own / CELL_DEGREES))) for own in routes]
    assert PlaceIndex(routes).overlap(routes[2]).tolist() == [len(own & cells[2]) for own in cells]
    assert not len(PlaceIndex([]).overlap(routes[2]))
