import os
import signal
import tempfile
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from operator import getitem
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from drivelike.errors import DrivelikeError, InputError, OutputError
from drivelike.parallel.pool import Pool
from drivelike.parallel.workers import Workers, answer, stashed
from drivelike.settings import Settings


def mapped(task, items, jobs=2, batch=1):
    with Pool(Settings(jobs=jobs)) as pool:
        return list(pool.map(task, items, "Testing", batch))


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("count", [0, 1, 50])
def test_results_keep_the_order_of_the_items(jobs, count):
    shared = ["same object"]
    items = [(number, shared) for number in range(count)]
    assert mapped(lambda item: item, items, jobs, batch=3) == items


def test_a_batch_of_large_items_is_split():
    sizes, messages = [2**20 + 2**19 + number for number in range(5)], []

    def send(message):
        messages.append(message)
        return SimpleNamespace(result=lambda: answer(len, message))

    assert list(Workers(send, count=lambda: 1).answers(map(bytes, sizes), batch=4)) == sizes
    assert len(messages) == 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_kept_results_can_be_read_by_later_tasks(jobs):
    with Pool(Settings(jobs=jobs)) as pool, pool.keeping(list, ["ab", "", "cd"], "Testing") as kept:
        assert kept.map(getitem, [3, 0, 2], "Testing") == ["d", "a", "c"]
        assert kept.map(lambda letters, _: len(letters), [None], "Testing") == [4]


def test_keeping_in_one_thread_leaves_anothers_workers_alone():
    def read_back():
        with pool.keeping(list, ["a", "b"], "Testing") as kept:
            return kept.map(getitem, [1, 0], "Testing")

    with ThreadPoolExecutor() as threads, Pool(Settings(jobs=2)) as pool:
        slow = pool.map(lambda item: time.sleep(0.05) or item, range(30), "Testing")
        first = next(slow)
        assert threads.submit(read_back).result(60) == ["b", "a"]
        assert [first, *slow] == list(range(30))


def test_a_stash_without_room_gives_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(OutputError, match="set TMPDIR"), stashed([0]):
        pass


def test_a_worker_that_takes_on_a_large_model_is_not_restarted():
    def work(_, held=[]):  # noqa: B006
        held[:] = held or [np.ones(50_000_000)]
        time.sleep(0.6)
        return os.getpid()

    assert len(set(mapped(work, range(8)))) <= 2


def test_a_cpu_quota_of_one_starts_no_workers(monkeypatch):
    monkeypatch.setattr("drivelike.parallel.workers.usable_cpus", lambda: 1)
    assert set(mapped(lambda _: os.getpid(), range(9), jobs=None)) == {os.getpid()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_task_gets_one_thread(jobs):
    def threads(_):
        np.ones((9, 9)) @ np.ones((9, 9))
        return max((pool["num_threads"] for pool in threadpool_info()), default=1)

    assert set(mapped(threads, range(4), jobs)) == {1}


def test_a_workers_stderr_is_its_stdout():
    def warn(_):
        warnings.warn("from a library", stacklevel=1)
        return os.path.sameopenfile(1, 2)

    assert all(mapped(warn, range(4)))


def test_an_error_in_a_task_or_in_reading_an_item_arrives_as_itself():
    def refuse(_=None):
        raise InputError("bad file")

    class Unreadable:
        __reduce__ = refuse

    for task, items in ((refuse, range(4)), (id, [*range(20), Unreadable()])):
        with pytest.raises(InputError, match="bad file"):
            mapped(task, items)


def test_a_killed_worker_gives_a_clear_error():
    with pytest.raises(DrivelikeError, match="fewer --jobs"):
        mapped(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(4))


def test_this_process_takes_a_share_of_a_long_map_and_none_of_a_short_one():
    def work(_):
        time.sleep(0.05)
        return os.getpid()

    long, short = (set(mapped(work, range(count))) for count in (40, 4))
    assert len(long) == 2
    assert os.getpid() in long - short


def test_tasks_on_kept_results_run_side_by_side_in_one_worker():
    def work(letters, _):
        time.sleep(0.2)
        return os.getpid(), threading.get_ident()

    with Pool(Settings(jobs=2)) as pool, pool.keeping(list, ["a"], "Testing") as kept:
        processes, threads = map(set, zip(*kept.map(work, range(4), "Testing"), strict=True))
    assert (len(processes - {os.getpid()}), len(threads)) == (1, 2)
