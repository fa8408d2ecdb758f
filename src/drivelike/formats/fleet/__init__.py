"""A fleet's tables: its history, stops, vehicles, distances and plans."""
