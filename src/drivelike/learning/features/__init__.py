"""Everything that the context network is told about a route's zones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Tour
from drivelike.domain.settings.context import FeatureGroup


@dataclass(frozen=True, eq=False)
class Features:
    pairs: Floats
    """(nodes, nodes, features)"""
    nodes: Floats
    """(nodes, features)"""
    groups: tuple[tuple[FeatureGroup, int, int], ...]
    """Each group's name, and how many of the pair and the node features are its own."""

    def in_order(self, order: Tour) -> "Features":
        """At half precision, to keep a long history's features small."""
        return Features(
            self.pairs[order][:, order].astype(np.float16, order="C"), self.nodes[order], self.groups
        )

    def belonging_to(self, wanted: Sequence[FeatureGroup]) -> tuple[Bools, Bools]:
        names, pairs, nodes = zip(*self.groups, strict=True)
        chosen = [name in wanted for name in names]
        return np.repeat(chosen, pairs), np.repeat(chosen, nodes)
