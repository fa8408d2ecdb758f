"""Travel times from coordinates or a routing server."""
