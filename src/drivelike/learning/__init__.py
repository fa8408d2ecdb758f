"""The learners that sequencing and assignment share. They know arcs and solvers, and no file format."""
