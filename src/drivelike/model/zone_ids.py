"""What a carrier's zone ids say about how zones nest."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from drivelike.arrays import Bools, Floats, Ints

LEVELS = 4
"""Parts of an id that count, from the one that changes most often along a route."""

_TOKEN = re.compile(r"\d{1,9}|[^\W\d_]+")


@dataclass(frozen=True)
class IdPattern:
    """Ids of one shape, such as letters, number, number, letters."""

    parts: tuple[int, ...]
    """Indices of the id's tokens, the most changeable first."""
    values: tuple[tuple[str, ...], ...]
    """For each of those parts, the tokens in use, ascending."""

    def ranks(self, tokens: Sequence[str]) -> list[float]:
        """Where each part falls among the values in use, so that a letter nobody uses leaves no gap."""
        ranks = [_rank(tokens[part], values) for part, values in zip(self.parts, self.values, strict=True)]
        return ranks + [0.0] * (LEVELS - len(ranks))


@dataclass(frozen=True, eq=False)
class ParsedIds:
    """For the depot, at 0, and then the zones. The depot and ids off every pattern relate to nothing."""

    shapes: Ints
    ranks: Floats
    """A column for each level, the zone's own part first and its widest parent's last."""
    comparable: Bools
    """Whether two ids follow the same pattern."""


@dataclass(frozen=True)
class IdScheme:
    patterns: dict[str, IdPattern]
    """By shape."""

    def parse(self, names: Sequence[str]) -> ParsedIds:
        known = {shape: number for number, shape in enumerate(self.patterns)}
        shapes, ranks = np.full(1 + len(names), -1), np.zeros((1 + len(names), LEVELS))
        for node, (shape, tokens) in enumerate(map(split_id, names), start=1):
            if shape in known:
                shapes[node], ranks[node] = known[shape], self.patterns[shape].ranks(tokens)
        return ParsedIds(shapes, ranks, comparable=(shapes == shapes[:, None]) & (shapes >= 0))


@lru_cache(maxsize=2**15)
def split_id(name: str) -> tuple[str, tuple[str, ...]]:
    """Its shape, such as 'A9A', and its runs of letters and of digits."""
    tokens = tuple(_TOKEN.findall(name))
    return "".join("9" if token.isdecimal() else "A" for token in tokens), tokens


def _rank(token: str, values: Sequence[str]) -> float:
    if token.isdecimal():
        return float(token)
    place = bisect_left(values, token)
    return float(place) if values[place : place + 1] == (token,) else place - 0.5
