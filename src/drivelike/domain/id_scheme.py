"""What a carrier's zone ids say about how zones nest, worked out from the order they were driven in."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Ints

LEVELS = 4
"""Parts of an id that count, from the one that changes most often along a route."""

_TOKEN = re.compile(r"\d{1,9}|[^\W\d_]+")
_LEAST_EVIDENCE = 8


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

    @classmethod
    def of(cls, zone_orders: Iterable[Sequence[str]]) -> "IdScheme":
        """Drivers finish a parent zone before the next, so the seldomer a part changes, the higher it is."""
        steps: Counter[str] = Counter()
        changes: dict[str, Counter[int]] = defaultdict(Counter)
        seen: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for names in zone_orders:
            for (shape, before), (next_shape, after) in pairwise(map(_split, names)):
                if shape and shape == next_shape:
                    steps[shape] += 1
                    seen[shape] |= {before, after}
                    changes[shape].update(part for part in range(len(before)) if before[part] != after[part])
        patterns = {}
        for shape in sorted(shape for shape, count in steps.items() if count >= _LEAST_EVIDENCE):
            parts = sorted(range(len(shape)), key=lambda part: (-changes[shape][part], -part))[:LEVELS]
            values = tuple(tuple(sorted({tokens[part] for tokens in seen[shape]})) for part in parts)
            patterns[shape] = IdPattern(tuple(parts), values)
        return cls(patterns)

    def parse(self, names: Sequence[str]) -> ParsedIds:
        known = {shape: number for number, shape in enumerate(self.patterns)}
        shapes, ranks = np.full(1 + len(names), -1), np.zeros((1 + len(names), LEVELS))
        for node, (shape, tokens) in enumerate(map(_split, names), start=1):
            if shape in known:
                shapes[node], ranks[node] = known[shape], self.patterns[shape].ranks(tokens)
        return ParsedIds(shapes, ranks, comparable=(shapes == shapes[:, None]) & (shapes >= 0))


@lru_cache(maxsize=2**15)
def _split(name: str) -> tuple[str, tuple[str, ...]]:
    tokens = tuple(_TOKEN.findall(name))
    return "".join("9" if token.isdecimal() else "A" for token in tokens), tokens


def _rank(token: str, values: Sequence[str]) -> float:
    if token.isdecimal():
        return float(token)
    place = bisect_left(values, token)
    return float(place) if values[place : place + 1] == (token,) else place - 0.5
