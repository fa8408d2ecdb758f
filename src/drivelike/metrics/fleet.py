"""How far a fleet's plan is from what was driven, as defined by Mandi et al. (CP 2021). 0 is a match."""

from collections.abc import Sequence
from itertools import pairwise, product

from drivelike.domain.fleet import Routing


def arc_difference(planned: Routing, driven: Routing) -> float:
    """The share of the distinct arcs driven, those at the depot included, that the plan lacks."""
    wanted = _arcs(driven)
    return len(wanted - _arcs(planned)) / max(len(wanted), 1)


def route_difference(planned: Routing, driven: Routing) -> float:
    """The share of the stops driven to, the depot included, that the plan puts on another route.

    Routes are paired greedily, the most alike first. One that is left without a partner costs nothing.
    """
    ours, theirs = _stop_sets(planned), _stop_sets(driven)
    pairs = sorted(
        product(range(len(ours)), range(len(theirs))), key=lambda p: len(ours[p[0]] ^ theirs[p[1]])
    )
    unpaired_ours, unpaired_theirs = set(range(len(ours))), set(range(len(theirs)))
    misplaced: set[int] = set()
    for our, their in pairs:
        if our in unpaired_ours and their in unpaired_theirs:
            unpaired_ours.remove(our)
            unpaired_theirs.remove(their)
            misplaced |= ours[our] ^ theirs[their]
    return len(misplaced) / len({0}.union(*theirs))


def _arcs(routing: Routing) -> set[tuple[int, int]]:
    return {arc for route in routing if len(route) for arc in pairwise([0, *route.tolist(), 0])}


def _stop_sets(routing: Routing) -> Sequence[set[int]]:
    """In the order of their first stops, which settles ties."""
    return [set(route) for route in sorted(route.tolist() for route in routing if len(route))]
