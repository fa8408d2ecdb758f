"""The form that features take. Their nodes are the depot, at 0, and then the zones.

The network sees each pair beside its reverse, so no feature needs a transposed twin. Values are scaled by
hand to about ±3. A saved network finds its inputs by name, so a feature that changes must take a new name.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from drivelike.arrays import Bools, Floats, Matrix, Tour, positions
from drivelike.settings import FeatureGroup

_LARGEST = 8.0
"""Keeps a freak input from swamping the network."""


@dataclass(frozen=True, eq=False)
class Block:
    """Features by name."""

    pairs: Mapping[str, np.ndarray[Any, Any]] = field(default_factory=dict)
    """Each has an entry for every ordered pair of nodes."""
    nodes: Mapping[str, np.ndarray[Any, Any]] = field(default_factory=dict)

    def __add__(self, other: Block) -> Block:
        return Block({**self.pairs, **other.pairs}, {**self.nodes, **other.nodes})

    def named(self, prefix: str) -> Block:
        pairs, nodes = (each(prefix, side, side.values()) for side in (self.pairs, self.nodes))
        return Block(pairs, nodes)

    def among(self, prefix: str) -> dict[str, Floats]:
        """The features of pairs that were `named` so, by the rest of their names."""
        named = (name for name in self.pairs if name.startswith(f"{prefix}."))
        return {name.removeprefix(f"{prefix}."): self.pairs[name] for name in named}

    def stacked(self, pair_names: Iterable[str], node_names: Iterable[str]) -> tuple[Floats, Floats]:
        """These features along a last axis."""
        pairs = np.array([self.pairs[name] for name in pair_names], np.float32)
        nodes = np.array([self.nodes[name] for name in node_names], np.float32)
        pairs.clip(-_LARGEST, _LARGEST, out=pairs)
        return pairs.transpose(1, 2, 0), nodes.clip(-_LARGEST, _LARGEST).T


@dataclass(frozen=True, eq=False)
class Features:
    """A training route's, in driven order. Those of pairs are at half precision, to keep them small."""

    pairs: Floats
    nodes: Floats
    pair_names: tuple[str, ...]
    node_names: tuple[str, ...]

    def belonging_to(self, groups: Sequence[FeatureGroup]) -> tuple[Bools, Bools]:
        sides = self.pair_names, self.node_names
        pairs, nodes = (np.array([name.partition(".")[0] in groups for name in own]) for own in sides)
        return pairs, nodes


def each(prefix: str, names: Iterable[str], values: Iterable[Any]) -> dict[str, Any]:
    """A stack of features by name."""
    return {f"{prefix}.{name}": value for name, value in zip(names, values, strict=False)}


def progress(order: Tour, shares: Floats) -> Floats:
    """For each node, the share of the route's stops that are done when half of its own are."""
    return (np.cumsum(shares[order]) - shares[order] / 2)[positions(order)]


def offsets_in(name: str, order: Tour, shares: Floats) -> Block:
    """Where each pair stands in a quickly made tour, which hands the network a view of the whole."""
    place, done = positions(order), progress(order, shares)
    ahead = place - place[:, None]
    turns = {"next": ahead % len(order) == 1, "next_but_one": ahead == 2, "later": np.sign(ahead)}
    return Block(turns | {"gap": abs(done - done[:, None])}, {"progress": done - 0.5}).named(name)


def nearness(costs: Matrix) -> Floats:
    """1 for each row's cheapest other node, 1/2 for the next, and so on; for a stack of matrices too."""
    others = np.where(np.eye(costs.shape[-1], dtype=np.bool_), np.inf, costs)
    return 1 / (1 + others.argsort(kind="stable").argsort())
