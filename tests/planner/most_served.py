"""The most that any plan can serve on a small day from `random_days`, by CP-SAT."""

from itertools import permutations
from math import inf

from ortools.sat.python import cp_model

from tests.planner.random_days import HOUR, MEASURES

END_OF_TIME = 24 * HOUR


def worth(jobs):
    """One of a higher priority outweighs all of a lower."""
    return sum(100**job.priority for job in jobs)


def most_served(made):
    day, jobs, index, seconds, km = made
    model = cp_model.CpModel()
    shifts = [_shift(model, day, vehicle, jobs, index, seconds, km) for vehicle in day.vehicles]
    for job in jobs:
        model.add_at_most_one(visits[job.id] for visits in shifts)
    model.maximize(sum(worth([job]) * visits[job.id] for job in jobs for visits in shifts))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.catch_sigint_signal = 1, False
    assert solver.solve(model) == cp_model.OPTIMAL
    return round(solver.objective_value)


def _shift(model, day, vehicle, jobs, index, seconds, km):
    """One circuit through "home", which stands for both ends. The nodes that it skips loop on themselves."""
    by_id = {job.id: job for job in jobs}
    nodes = ["home", *by_id, *["reload"] * (vehicle.trips - 1)]
    origin = vehicle.start_place.id if vehicle.start_place else "depot"
    destination = vehicle.end_place.id if vehicle.end_place else "depot" if vehicle.returns else None

    def leg(table, tail, head):
        ends = (
            {"home": origin, "reload": "depot"}.get(tail, tail),
            {"home": destination, "reload": "depot"}.get(head, head),
        )
        return table[index[ends[0]], index[ends[1]]] if ends[1] else 0

    def numbers(most):
        return {node: model.new_int_var(0, int(most), "") for node in nodes}

    visits, rests = ({node: model.new_bool_var("") for node in nodes} for _ in range(2))
    arcs = {
        pair: model.new_bool_var("") for pair in permutations(nodes, 2) if set(pair) != {"home", "reload"}
    }
    circuit = [(nodes.index(tail), nodes.index(head), driven) for (tail, head), driven in arcs.items()]
    model.add_circuit([*circuit, *((number, number, ~visits[node]) for number, node in enumerate(nodes))])
    begins, trip, back = numbers(END_OF_TIME), numbers(1), model.new_int_var(0, vehicle.end, "")
    stays = {"home": 0, "reload": vehicle.reload_seconds} | {job.id: job.service for job in jobs}
    opens, closes = int(max(day.hours[0], 0)), int(min(day.hours[1], END_OF_TIME))
    model.add(begins["home"] >= max(vehicle.start, opens * (origin == "depot")))
    model.add(back <= (closes if destination == "depot" else END_OF_TIME))
    model.add(back - begins["home"] <= int(min(vehicle.max_hours * HOUR, END_OF_TIME)))
    if "reload" in nodes:
        model.add_linear_constraint(begins["reload"], opens, closes)
    model.add(sum(visits[job.id] for job in jobs) <= int(min(vehicle.max_stops, len(jobs))))
    if vehicle.max_km < inf:
        model.add(
            sum(round(1000 * leg(km, *arc)) * driven for arc, driven in arcs.items()) <= 1000 * vehicle.max_km
        )

    length, window = vehicle.breaks[0] if vehicle.breaks else (0, (0, END_OF_TIME))
    rest, before, after = model.new_int_var(*window, ""), model.new_bool_var(""), model.new_bool_var("")
    model.add_exactly_one(*rests.values(), before, after)
    model.add(begins["home"] >= max(window[0], vehicle.start) + length).only_enforce_if(
        before if window[1] >= vehicle.start else [before, ~before]
    )
    model.add(back <= window[1]).only_enforce_if(after)
    loads = [(own, numbers(vehicle.capacity[own]), numbers(vehicle.capacity[own])) for own in MEASURES]
    for (tail, head), driven in arcs.items():
        leaves, due, job = (
            begins[tail] + stays[tail],
            back if head == "home" else begins[head],
            by_id.get(head),
        )
        model.add(due >= leaves + int(leg(seconds, tail, head)) + length * rests[tail]).only_enforce_if(
            driven
        )
        for constraint in (rest >= leaves, due >= rest + length):
            model.add(constraint).only_enforce_if(driven, rests[tail])
        if head != "home":
            model.add(trip[head] == trip[tail] + (head == "reload")).only_enforce_if(driven)
        for measure, from_depot, picked in loads if job else ():
            amount, is_plain = job.demand[measure], not (job.pickup or job.shipment)
            model.add(from_depot[head] == from_depot[tail] - amount * is_plain).only_enforce_if(driven)
            change = amount if job.pickup else -amount * (not is_plain)
            model.add(picked[head] == picked[tail] + change).only_enforce_if(driven)
    for node in nodes:
        model.add_implication(rests[node], visits[node])
        model.add_implication(visits[node], visits["home"])
        for measure, from_depot, picked in loads:
            model.add(from_depot[node] + picked[node] <= vehicle.capacity[measure])
    for job in jobs:
        model.add_linear_expression_in_domain(begins[job.id], cp_model.Domain.from_intervals(job.window))
        if not (set(job.skills) <= set(vehicle.skills) and job.vehicle in ("", vehicle.name)):
            model.add(visits[job.id] == 0)
        if job.shipment and job.pickup:
            (other,) = (own.id for own in jobs if own.shipment == job.shipment and not own.pickup)
            model.add(visits[job.id] == visits[other])
            for constraint in (begins[job.id] < begins[other], trip[job.id] == trip[other]):
                model.add(constraint).only_enforce_if(visits[job.id])
    return visits
