"""Solvers that know cost matrices, and no zones or drivers."""
