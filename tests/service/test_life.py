"""Workers that die, models that change, and the end of the server."""

import os
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import msgspec
import pandas as pd

import drivelike
from drivelike import vroom
from drivelike.model.storage import MANIFEST, read_saved
from tests.service.problems import by_matrix, job_ids, one_route, rows
from tests.service.running import has_ended, paused, running, until


def backwards(firm, days):
    """Later days on which every route was driven the other way round."""
    driven = pd.concat(firm.driven(firm.days + day) for day in range(days))
    turns = driven["sequence"]
    return driven.assign(sequence=turns.where(turns == 0, firm.stops_per_van + 1 - turns))


def test_eight_clients_get_their_own_answers_through_a_death_and_an_update(firm, own_model):
    days = map(firm.driven, range(firm.days, firm.days + 3))
    routes = [route for day in days for _, route in day.groupby("vehicle")][:8]
    answers, ids, stop = [], count(step=100), threading.Event()

    def orders_by_version():
        planner = drivelike.Planner(own_model)
        plans = (vroom.answer(planner, msgspec.json.encode(one_route(route))) for route in routes)
        orders = [job_ids(msgspec.json.decode(plan)["routes"][0]) for plan in plans]
        return {read_saved(own_model).version: orders}

    def client(number):
        while not stop.wait(0.2):
            first = next(ids)
            answers.append((number, first, service.client.post("/", json=one_route(routes[number], first))))

    def more_answers():
        wanted = len(answers) + 24
        until(lambda: len(answers) >= wanted)

    right = orders_by_version()
    with running(own_model, workers=2) as service, ThreadPoolExecutor(8) as threads:
        clients = [threads.submit(client, number) for number in range(8)]
        try:
            more_answers()
            with paused(doomed := service.workers[:1]):  # So that it dies with a request in hand.
                more_answers()
                doomed[0].kill()
            more_answers()
            old = service.workers
            drivelike.save(drivelike.update(own_model, backwards(firm, 14)), own_model)
            right |= orders_by_version()
            until(lambda: service.version == read_saved(own_model).version)
            more_answers()
        finally:
            stop.set()
        assert [own.result() for own in clients] == [None] * 8
        until(lambda: all(map(has_ended, old)) and len(service.workers) == 2)

        with paused(workers := service.workers):
            service.process.kill()
        until(lambda: all(map(has_ended, workers)))

    assert Counter(answer.status_code for *_, answer in answers) == {200: len(answers) - 1, 500: 1}
    before, after = right.values()
    assert before != after
    for client_number in range(8):
        own = [(first, answer) for number, first, answer in answers if number == client_number]
        versions = [answer.headers["drivelike-model"] for _, answer in own if answer.is_success]
        assert versions == sorted(versions, key=list(right).index)
    for number, first, answer in answers:
        if answer.is_success:
            turns = [job - first for job in job_ids(answer.json()["routes"][0])]
            assert turns == right[answer.headers["drivelike-model"]][number]


def test_it_outlasts_a_damaged_model_then_learns_routes_and_stops_cleanly(firm, own_model):
    with running(own_model) as service, ThreadPoolExecutor(2) as threads:
        version, manifest = service.version, (own_model / MANIFEST).read_bytes()
        (own_model / MANIFEST).write_bytes(manifest[:100])
        until(lambda: "damaged" in service.log)
        (worker,) = service.workers
        worker.kill()
        until(lambda: "A worker has ended" in service.log)
        answer = service.client.post("/", json=by_matrix())
        assert (answer.status_code, answer.headers["drivelike-model"]) == (200, version)

        (own_model / MANIFEST).write_bytes(manifest)
        days = [{"visits": rows(firm.driven(firm.days + day))} for day in (0, 1)]
        answers = list(threads.map(lambda day: service.client.post("/routes", json=day), days))
        known = firm.days * firm.vans
        assert {answer.json()["routes"] for answer in answers} == {known + firm.vans, known + 2 * firm.vans}
        assert "Routes: 3 new, 0 corrected, 0 already known." in answers[0].json()["notices"]
        assert len(drivelike.load(own_model).history) == known + 2 * firm.vans
        assert service.version == read_saved(own_model).version != version

        with paused(workers := service.workers):
            last = threads.submit(service.client.post, "/", json=by_matrix())
            until(lambda: service.client.get("/health").json()["requests"])
            service.process.send_signal(signal.SIGTERM)
        assert last.result().status_code == 200
        assert service.process.wait() == 0
        assert all(map(has_ended, workers))
        assert service.log.endswith("Stopped.\n")
        assert "Traceback" not in service.log


def test_ctrl_c_stops_it_with_its_workers_and_without_a_fuss(firm_model):
    with running(firm_model) as service:
        workers = service.workers
        os.killpg(service.process.pid, signal.SIGINT)  # As a terminal does.
        assert service.process.wait() == 0
        assert all(map(has_ended, workers))
        assert service.log.splitlines()[2:] == ["Stopped."]
