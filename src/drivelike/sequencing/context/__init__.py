"""The default method: networks that read each pair of zones in the context of its route and history."""
