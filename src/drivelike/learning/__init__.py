"""Learners that know arcs and solvers, and no file format."""
