"""Our answers beside VROOM's own."""

import json

import pytest

import drivelike
from tests.vroom.random_problems import (
    check_times,
    checked_by_vroom,
    random_problem,
    solved_by_vroom,
    timed_by_vroom,
    with_steps,
)


def without(answer, *keys):
    if isinstance(answer, dict):
        return {key: without(own, *keys) for key, own in answer.items() if key not in keys}
    return [without(own, *keys) for own in answer] if isinstance(answer, list) else answer


def comparable(answer, breaks):
    """Plan mode has times of its own, and so takes a break at another point of the same leg."""
    answer = without(answer, "reason", "computing_times", *("arrival", "waiting_time") * breaks)
    for step in (step for route in answer["routes"] for step in route["steps"] if breaks):
        if step["type"] == "break":
            del step["duration"], step["distance"]
        step["duration"] = pytest.approx(step.get("duration", 0), abs=2)
    return answer | {"unassigned": sorted(answer["unassigned"], key=lambda own: (own["type"], own["id"]))}


def test_the_second_example_gets_its_answer(shared, ask):
    problem, answer = (
        json.loads((shared / f"data/vroom/example_2{end}.json").read_text()) for end in ("", "_sol")
    )
    assert ask(problem) == answer


@pytest.mark.parametrize("seed", range(40))
def test_each_field_is_what_vroom_gives_for_the_same_routes(ask, seed):
    problem = random_problem(seed, 18, 1 + seed % 4)
    check_times(problem, ours := ask(problem))
    breaks = any(step["type"] == "break" for route in ours["routes"] for step in route["steps"])
    theirs = (checked_by_vroom if breaks else timed_by_vroom)(problem, ours)
    assert comparable(ours, breaks) == comparable(theirs, breaks)
    assert all(route["steps"][-1]["duration"] == route["duration"] for route in ours["routes"])


@pytest.mark.parametrize("seed", [7, 8, 9, 13, 17, 19])
def test_times_agree_too_where_vroom_puts_the_breaks_on_the_same_legs(ask, seed):
    problem = random_problem(seed, 18, 1)
    rest = {
        "id": 1,
        "service": 900,
        "time_windows": [[problem["vehicles"][0]["time_window"][0] + 4 * 3600] * 2],
    }
    problem["vehicles"][0] |= {"breaks": [rest], "speed_factor": 1, "max_tasks": 18}
    ours = ask(problem)
    assert ours["summary"]["routes"] == 1
    assert comparable(ours, False) == comparable(timed_by_vroom(problem, ours), False)


@pytest.mark.parametrize("seed", range(8))
def test_a_small_problem_costs_no_more_than_vrooms_plan(ask, seed):
    problem = without(random_problem(seed, 8, 3), "priority")
    ours, theirs = (own["summary"] for own in (ask(problem), solved_by_vroom(problem)))
    assert (ours["unassigned"], ours["cost"]) <= (theirs["unassigned"], 1.02 * theirs["cost"])


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_is_no_worse_than_the_steps_that_it_starts_from(ask, model, seed):
    hasty = drivelike.Planner(model, drivelike.Settings(fleet=drivelike.fleet.FleetSettings(iterations=1)))
    problem = without(random_problem(seed, 30, 3), "priority", "shipments")
    theirs = solved_by_vroom(problem)
    ours, theirs = ask(with_steps(problem, theirs), hasty)["summary"], theirs["summary"]
    assert (ours["unassigned"], ours["cost"]) <= (theirs["unassigned"], 1.002 * theirs["cost"])
