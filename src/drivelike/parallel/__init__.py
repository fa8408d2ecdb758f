"""Mapping work over this process, worker processes or a Dask cluster."""
