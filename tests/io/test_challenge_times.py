import json
from dataclasses import replace

import numpy as np
import pytest

from drivelike.errors import InputError
from drivelike.io.challenge import times
from drivelike.io.challenge.records import index_records

STOPS = ["A", "AB", "é", "B"]


def outcome(record, stops):
    try:
        return times.read_times(record, stops).tobytes()
    except InputError as error:
        return str(error)


@pytest.fixture
def is_read_by_the_kernel(tmp_path, monkeypatch):
    """Whichever reads the text, the result must be that of the JSON library."""
    (path := tmp_path / "times.json").write_text('{"route": {}}')
    blank = index_records(path)["route"]

    def check(text, stops=STOPS):
        record = replace(blank, content=text.encode(), end=blank.start + len(text.encode()))
        with monkeypatch.context() as patch:
            patch.setattr(times, "_read_decimals", lambda *_: False)
            expected = outcome(record, stops)
        assert outcome(record, stops) == expected, text
        return times._read_decimals(record.read(), stops, np.empty((len(stops), len(stops))))

    return check


def matrix(rng):
    return {a: {b: round(rng.uniform(0, 5000), rng.integers(10)) for b in STOPS} for a in STOPS}


@pytest.mark.parametrize("layout", [{}, {"indent": "\t"}, {"separators": (",", ":")}])
def test_plain_decimals_are_read_to_the_last_bit(is_read_by_the_kernel, layout):
    rng = np.random.default_rng(0)
    for _ in range(30):
        text = json.dumps(matrix(rng), ensure_ascii=False, **layout)
        assert is_read_by_the_kernel(text, rng.permutation(STOPS).tolist())


@pytest.mark.parametrize(
    "value",
    ["-1", "1e3", "NaN", "null", "true", '"7"', "[1]", "01", "1.", ".5", "", "9" * 30, "0." + "1" * 17],
)
def test_other_values_are_left_to_the_library(is_read_by_the_kernel, value):
    assert not is_read_by_the_kernel('{"A": {"A": 0, "B": ' + value + "}}")


def test_damaged_text_reads_as_the_library_reads_it(is_read_by_the_kernel):
    rng = np.random.default_rng(0)
    text, taken = json.dumps(matrix(rng), ensure_ascii=False), []
    for at in range(1, len(text)):
        damaged = [text[:at], *(text[:at] + own + text[at + 1 :] for own in ("", *'"\\,:{}0.A \0'))]
        taken += map(is_read_by_the_kernel, damaged)
    assert any(taken) and not all(taken)
