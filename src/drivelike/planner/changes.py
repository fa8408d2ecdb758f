"""What a re-plan did to each stop, and what the dispatcher has yet to see to."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from drivelike.problem.day import Day
from drivelike.problem.plan import Change, Plan
from drivelike.problem.progress import Progress, displaced


def changes(day: Day, progress: Progress, routes: Sequence[Plan]) -> Iterator[Change]:
    """Those of the stops on these routes, in their order, and then the others'."""
    names, ids, planned = [own.name for own in day.vehicles], day.jobs.ids, set(progress.planned.tolist())
    takers = {job: own.vehicle.name for own in routes for job in own.jobs[own.jobs >= 0].tolist()}
    after = {name: np.array([job for job, _ in own]) for name, own in groupby(takers.items(), itemgetter(1))}
    moved = displaced(
        [own.stops for own in progress.courses], [after.get(name, np.arange(0)) for name in names]
    )
    for job in (*takers, *(job for job in range(len(ids)) if job not in takers)):
        source, target = names[moved[job]] if job in moved else "", takers.get(job, "")
        if not target and job in progress.cancelled:
            yield Change(ids[job], "cancelled", source, job=job)
        elif source and target:
            yield Change(ids[job], "reordered" if source == target else "moved", source, target, job)
        elif source or (job not in planned and (target or job not in progress.waiting)):
            yield Change(ids[job], "added" if target else "unassigned", source, target, job)


def notices(day: Day, progress: Progress) -> Iterator[str]:
    names, jobs, aboard = [own.name for own in day.vehicles], day.jobs, progress.aboard(day.jobs)
    gone = [number for number, own in enumerate(progress.courses) if own.has_left(progress.now)]
    for job, (vehicle, _) in progress.moves.items():
        if aboard.get(job, vehicle) != vehicle:
            yield f"the goods for {jobs.ids[job]} are aboard {names[aboard[job]]}, and must be handed over"
        elif job not in aboard and vehicle in gone and jobs.demands[job].any() and not jobs.pickups[job]:
            yield f"{names[vehicle]} has left without the goods for {jobs.ids[job]}; have them handed over"
    for job in (job for job in progress.cancelled.tolist() if job in aboard and jobs.demands[job].any()):
        yield f"the goods for {jobs.ids[job]}, which is cancelled, are still aboard {names[aboard[job]]}"
    if silent := [names[number] for number in gone if not len(progress.courses[number].arrivals)]:
        yield f"no visit is known of {', '.join(silent)}; taken as loaded, with all stops still ahead"
