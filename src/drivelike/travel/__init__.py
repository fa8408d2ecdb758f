"""Travel and service times: estimated, learned from stamps, or from a table or a routing server."""
