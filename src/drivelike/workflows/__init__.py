"""The order of steps in each job, and their parallel map."""
