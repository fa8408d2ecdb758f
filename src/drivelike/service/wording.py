"""Messages for the live page, which has fields and the server's settings where a command has options."""

import re

_FIELDS = {
    "--vehicles": "Vehicles",
    "--date": "Date",
    "--departure": "Departure",
    "--capacity": "Capacity",
    "--matrix": "Travel times",
}
_SETTINGS = {
    "--column": "tables.columns",
    "--ignore": "tables.ignore",
    "--sheet": "tables.sheet",
    "--day-first or --month-first": "tables.day_first",
    "--depot-id": "fleet.depot_id",
    "--depot": "tables.depot",
    "--service-minutes": "roads.service_seconds",
    "--osrm": "roads.osrm",
    "--valhalla": "roads.valhalla",
    "--beta": "fleet.beta",
    "--overload": "fleet.overload_percent",
    "--time-limit": "fleet.time_limit",
    "--jobs": "jobs",
}
_OPTION = re.compile(
    rf"""(?P<option>{"|".join(map(re.escape, (*_FIELDS, *_SETTINGS)))})(?![\w-])
    (\ (?P<column>\w+=(HEADER|"[^"]*"))|\ [A-Z]+(,[A-Z]+)?\b|\ \d[\d:-]+|\ "[^"]*")?  # Its value.
    (\ \(tables\.[\w.]+\)|\ or\ fleet\.\w+)?  # The setting that does the same.
    """,
    re.VERBOSE,
)


def in_page_terms(message: str) -> str:
    """With each option of the command line as the field or the setting that stands for it."""
    return _OPTION.sub(_counterpart, message)


def _counterpart(found: re.Match[str]) -> str:
    if field := _FIELDS.get(found["option"]):
        return f"the field “{field}”"
    setting = ".".join(filter(None, (_SETTINGS[found["option"]], found["column"])))
    return f"{setting} (in the server's settings)"
