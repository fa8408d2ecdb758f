"""Counts, times and distances in words, so that notices, sheets and pages all put them the same way."""

from math import isfinite, isnan

from drivelike.problem.day import DAY, Day
from drivelike.problem.jobs import alternatives


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def time_of_day(seconds: float) -> str:
    """A time to the minute, as a clock shows it; blank if it is not known."""
    if not isfinite(seconds):
        return ""
    hour, minute = divmod(round(seconds) % DAY // 60, 60)
    return f"{hour:02}:{minute:02}"


def time_and_day(seconds: float) -> str:
    """Such as `01:30 (+1 day)`."""
    days = round(seconds) // DAY if isfinite(seconds) else 0
    if days <= 0:
        return time_of_day(seconds)
    return f"{time_of_day(seconds)} (+{days} {'day' if days == 1 else 'days'})"


def time_span(opens: float, closes: float) -> str:
    start, end = time_of_day(opens), time_of_day(closes)
    return f"{start}–{end}" if start and end else f"from {start}" if start else f"by {end}" if end else ""


def range_in_words(earliest: float, latest: float) -> str:
    """An arrival's range. One of a day or more is blank: it would read as a short one."""
    return time_span(earliest, latest) if latest - earliest < DAY else ""


def windows_in_words(day: Day, job: int) -> str:
    windows = alternatives(day.jobs.windows[job], day.jobs.closures[job])
    return " or ".join(time_span(*map(day.clock.local, own)) for own in windows)


def rest_in_words(start: float, minutes: float) -> str:
    return "" if isnan(start) else f"{minutes:g} minutes from {time_of_day(start)}"


def tenths(km: float) -> str:
    """Kilometres to one decimal. A half is rounded up, as in a spreadsheet and on the pages."""
    return f"{km + 1e-6:.1f}"


def totals_in_words(back: float, hours: float, km: float, returns: bool) -> str:
    """When a route is over, by the wall clock and if that is known, with its hours and its kilometres."""
    totals = f"{hours:.2f} hours and {tenths(km)} km{' with the way home' if returns else ''}"
    if isnan(back):
        return totals
    return f"{'back' if returns else 'done'} at {time_and_day(back)}, {totals}"
