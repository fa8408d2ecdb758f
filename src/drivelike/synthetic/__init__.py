"""Seeded, invented data."""
