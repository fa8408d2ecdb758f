from dataclasses import replace

import numpy as np

from drivelike.arrays import UNKNOWN
from drivelike.model.sparse import ArcCosts, arc_keys
from drivelike.model.zones import UNNAMED, Atlas, Zoning
from drivelike.sequencing.context.ids import learn_scheme
from drivelike.sequencing.zones import DRAWN_ZONES, zoning_of
from tests.sample_routes import scattered


def test_a_zone_counts_where_its_run_is_longest():
    """The example of the thesis's section 4-2."""
    zoning = zoning_of(replace(scattered(7), zones=(None, *"ABBAACC")))
    assert [zoning.names[zone] for zone in zoning.order_in(np.arange(8))] == ["B", "A", "C"]


def test_a_stop_without_a_zone_takes_its_nearest_neighbours():
    route = replace(scattered(3), zones=(None, "A", None, "B"))
    route.times[2, 3] = route.times[3, 2] = 1.0
    assert zoning_of(route).zone_of.tolist() == [0, 1, 1]


def test_a_route_without_zones_gets_drawn_ones():
    zoning = zoning_of(scattered(100, zones=0))
    assert zoning.names == (UNNAMED,) * DRAWN_ZONES
    assert zoning.sizes.min() >= 1


def test_an_id_that_has_moved_is_another_zone():
    here = Zoning(("A", "B"), np.array([0, 1]), np.array([(52.0, 5.0), (52.001, 5.0)]))
    moved = replace(here, coordinates=np.array([(52.0, 5.0001), (52.2, 5.0)]))
    assert Atlas.of([here]).locate(moved).tolist() == [0, UNKNOWN]
    assert Atlas.of([here, moved]).locate(moved).tolist() == [0, 2]


def test_a_pair_without_a_stored_cost_keeps_its_default():
    stored = ArcCosts(arc_keys(np.array([0, 7]))[0, 1:], np.array([5.0]))
    costs = stored.among(np.array([7, UNKNOWN, 0]), np.ones((3, 3)))
    assert costs.tolist() == [[1, 1, 1], [1, 1, 1], [5, 1, 1]]


def test_the_hierarchy_comes_from_the_driving_and_not_from_the_spelling():
    # The last part is the parent here, and the letter B is not in use.
    order = [f"{block}{street}-{area}" for area in (1, 2) for street in "ACD" for block in (1, 2, 3)]
    ids = learn_scheme([order]).parse(["2A-1", "2C-1", "3D-2", "LOA1"])
    assert ids.ranks[1:4, :3].tolist() == [[2, 0, 1], [2, 1, 1], [3, 2, 2]]
    assert ids.comparable[1].tolist() == [False, True, True, True, False]
