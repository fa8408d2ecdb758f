import json
import lzma
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from drivelike.evaluation.challenge import score_folder
from drivelike.evaluation.metrics import route_score
from drivelike.io.challenge.layout import DataFolder


def obvious_score(actual, proposed, times):
    """Straight from the definition."""
    substitution = (times - times.min()) / times.std()
    ours, theirs = (*actual, 0), (*proposed, 0)

    @cache
    def align(i, j):
        if i == len(ours) or j == len(theirs):
            left = len(ours) - i + len(theirs) - j
            return 1000.0 * left, left
        steps = (
            (align(i + 1, j + 1), substitution[ours[i], theirs[j]], ours[i] != theirs[j]),
            (align(i + 1, j), 1000, 1),
            (align(i, j + 1), 1000, 1),
        )
        return min(((cost + more, edits + edit) for (cost, edits), more, edit in steps), key=lambda s: s[0])

    places, count = [list(actual).index(stop) for stop in proposed[1:]], len(actual) - 1
    cost, edits = align(0, 0)
    return 2 / (count * (count - 1)) * sum(abs(np.diff(places)) - 1) * cost / edits if edits else 0.0


@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_agrees_with_the_definition(seed):
    rng = np.random.default_rng(seed)
    times = rng.random((12, 12)) * ~np.eye(12, dtype=bool)
    actual, proposed = (np.append(0, rng.permutation(11) + 1) for _ in range(2))
    assert route_score(actual, proposed, times) == pytest.approx(obvious_score(actual, proposed, times))


def test_gaps_are_used_where_they_are_cheaper():
    size = 200
    actual, shifted = np.arange(size), np.array([0, *range(2, size), 1])
    times = np.eye(size, k=1)  # Every stop is dear to swap for the next, and little else is.
    sys.setrecursionlimit(5000)
    expected = obvious_score(actual, shifted, times)
    assert expected == pytest.approx(2 * (size - 3) / ((size - 1) * (size - 2)) * 1000)
    assert route_score(actual, shifted, times) == pytest.approx(expected)


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_tiny_routes_and_equal_times_score_zero(size):
    proposed = np.append(0, np.roll(np.arange(1, size), 1))
    assert route_score(np.arange(size), proposed, np.full((size, size), 5.0)) == 0


def unpack(shared, root, *options):
    subprocess.run([sys.executable, shared / "tools" / "make_split.py", root, *options], check=True)
    return DataFolder(root)


def test_it_matches_the_official_scorer(shared, tmp_path):
    data = unpack(shared, tmp_path, "--fold", "1", "--stations", "DBO1,DSE2")
    for case in json.loads((shared / "data" / "scorer" / "cases.json").read_text()).values():
        data.proposals.write_text(json.dumps(case["proposed_sequences"]))
        score_folder(data)
        ours = json.loads(data.scores.read_text())
        assert ours["route_scores"] == pytest.approx(case["route_scores"], abs=1e-9, rel=0)
        assert ours["route_feasibility"] == case["route_feasibility"]
        assert ours["submission_score"] == pytest.approx(case["submission_score"], abs=1e-9, rel=0)
        assert (ours["model_build_time"], ours["model_apply_time"]) == (None, None)


def test_it_gives_the_winners_stored_scores(shared, tmp_path):
    data, winner = unpack(shared, tmp_path, "--fold", "3"), shared / "data" / "winner"
    data.proposals.write_bytes(lzma.decompress((winner / "fold3_proposed.json.xz").read_bytes()))
    stored = json.loads((winner / "fold3.json").read_text())
    digits = max(len(f"{score:.15f}".rstrip("0")) - 2 for score in stored.values())
    assert {route: round(score, digits) for route, score in score_folder(data).route_scores.items()} == stored
