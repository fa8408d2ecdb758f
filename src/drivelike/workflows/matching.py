"""Finding the same route in two files, one of which may not give its depot or date."""

from collections import defaultdict
from collections.abc import Collection

from drivelike.domain.errors import InputError
from drivelike.domain.route import RouteKey


def counterparts(ours: Collection[RouteKey], theirs: Collection[RouteKey]) -> dict[RouteKey, RouteKey]:
    """For each of our routes that they have too, their key."""
    by_depot = all(any(key.depot for key in keys) for keys in (ours, theirs))
    by_date = all(any(key.date for key in keys) for keys in (ours, theirs))

    def grouped(keys: Collection[RouteKey]) -> dict[RouteKey, list[RouteKey]]:
        groups = defaultdict(list)
        for key in keys:
            groups[RouteKey(key.depot if by_depot else "", key.date if by_date else None, key.id)].append(key)
        return groups

    pairs, candidates = {}, grouped(theirs)
    for shared, own in grouped(ours).items():
        if others := candidates.get(shared):
            if len(rivals := max(own, others, key=len)) > 1:
                raise InputError(
                    f"route {shared} could be {rivals[0]} or {rivals[1]}; give both files dates and depots, "
                    "or keep one day's routes in each"
                )
            pairs[own[0]] = others[0]
    return pairs
