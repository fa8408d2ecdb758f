"""What a re-plan did to each stop, and what the dispatcher has yet to see to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from drivelike.problem.day import Day
from drivelike.problem.plan import Change, Plan
from drivelike.problem.progress import Progress, displaced


def changes(day: Day, progress: Progress, routes: Sequence[Plan]) -> Iterator[Change]:
    """How the new routes differ from the courses: first for their stops, in order, then for the others."""
    names, ids = [own.name for own in day.vehicles], day.jobs.ids
    takers, taken = dict[int, str](), defaultdict[str, list[int]](list)
    for route in routes:
        jobs = route.jobs[route.jobs >= 0].tolist()
        takers |= dict.fromkeys(jobs, route.vehicle.name)
        taken[route.vehicle.name] += jobs
    before, after = [own.stops for own in progress.courses], [np.array(taken[name]) for name in names]
    sources = {job: names[number] for job, number in displaced(before, after).items()}
    planned = set(progress.planned.tolist())
    for job in (*takers, *(job for job in range(len(ids)) if job not in takers)):
        source, target = sources.get(job, ""), takers.get(job, "")
        if source and target:
            yield Change(ids[job], "reordered" if source == target else "moved", source, target, job)
        elif target:
            if job not in planned:
                yield Change(ids[job], "added", target=target, job=job)
        elif job in progress.cancelled:
            yield Change(ids[job], "cancelled", source, job=job)
        elif source or job not in progress.waiting:
            yield Change(ids[job], "unassigned", source, job=job)


def warnings(day: Day, progress: Progress, aboard: Mapping[int, int]) -> Iterator[str]:
    """Goods that are not where the new plan needs them, and vehicles of which nothing is known."""
    names, jobs = [own.name for own in day.vehicles], day.jobs
    gone = [number for number, own in enumerate(progress.courses) if own.has_left(progress.now)]
    for job, (vehicle, _) in progress.moves.items():
        if aboard.get(job, vehicle) != vehicle:
            yield f"the goods for {jobs.ids[job]} are aboard {names[aboard[job]]}, and must be handed over"
        elif job not in aboard and vehicle in gone and jobs.demands[job].any() and not jobs.pickups[job]:
            yield f"{names[vehicle]} has left without the goods for {jobs.ids[job]}; have them handed over"
    for job in progress.cancelled.tolist():
        if job in aboard and jobs.demands[job].any():
            yield f"the goods for {jobs.ids[job]}, which is cancelled, are still aboard {names[aboard[job]]}"
    if silent := [names[number] for number in gone if not len(progress.courses[number].arrivals)]:
        yield f"no visit is known of {', '.join(silent)}; taken as loaded, with all stops still ahead"
