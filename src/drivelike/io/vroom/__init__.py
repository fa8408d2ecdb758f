"""VROOM's JSON: its problems as days, and our plans as its answers."""
