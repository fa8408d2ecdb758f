"""Settings of where travel times come from. By default they are estimated from coordinates."""

from drivelike.domain.errors import InputError
from drivelike.domain.settings.group import Count, Group, NonNegative, Positive


class RoadSettings(Group, frozen=True):
    matrix: str | None = None
    """The path of a table of travel times."""
    osrm: str | None = None
    valhalla: str | None = None
    """A routing server's address. There is no default, since the server sees every stop."""
    profile: str | None = None
    """The server's name for the vehicle; by default, its car."""
    max_pairs: Count = 2500
    """In one request. A server that refuses as many is asked for fewer."""
    timeout: Positive = 60.0
    """Seconds to wait for one answer."""
    snap_metres: Positive = 1000.0
    """A stop farther than this from any road is off the map."""
    service_seconds: NonNegative | None = None
    """At a stop without a service time; by default, as learned from arrival times."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(given := [name for name in ("matrix", "osrm", "valhalla") if getattr(self, name)]) > 1:
            raise InputError(f"travel times can come from one place only, not {' and '.join(given)}")
        for address in (self.osrm, self.valhalla):
            if address is not None and not address.startswith(("http://", "https://")):
                raise InputError(f"{address!r} is no server address; write it like http://localhost:8002")
