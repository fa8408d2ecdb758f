"""Write a street grid as an OpenStreetMap file. Runs in the servers' own environment, which has osmium."""

import sys

import osmium
from osmium.osm.mutable import Node, Way

SOUTH, WEST, STEP, SIDE = 52.0, 5.0, 0.002, 12
ISLAND_SOUTH = 52.05
"""A second grid, with no road to the first."""


def write(path):
    grids = [
        [[1 + (grid * SIDE + row) * SIDE + column for column in range(SIDE)] for row in range(SIDE)]
        for grid in (0, 1)
    ]
    with osmium.SimpleWriter(path) as writer:
        for south, grid in zip((SOUTH, ISLAND_SOUTH), grids, strict=True):
            for row, nodes in enumerate(grid):
                for column, node in enumerate(nodes):
                    writer.add_node(Node(id=node, location=(WEST + column * STEP, south + row * STEP)))
        streets = [street for grid in grids for street in (*grid, *zip(*grid, strict=True))]
        for number, nodes in enumerate(streets, 1):
            # The second street from the south runs east only.
            tags = {"highway": "residential", "maxspeed": "30", "oneway": "yes" if number == 2 else "no"}
            writer.add_way(Way(id=number, nodes=nodes, tags=tags))


if __name__ == "__main__":
    write(sys.argv[1])
