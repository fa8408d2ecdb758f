"""What the benchmarks share: the real folds, whole-process timing, and tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
CACHE = Path(os.environ.get("DRIVELIKE_BENCHMARKS", Path(tempfile.gettempdir()) / "drivelike-benchmarks"))
"""Unpacked data and trained models, kept between runs."""
FOLDS = range(4)
_AS_INSTALLED = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode")}
"""Where no bytecode is kept, compiling the libraries again is most of a short run."""
DRIVELIKE = (sys.executable, "-m", "drivelike")


def split(name: str, *options: str) -> Path:
    """An rc-cli data folder of real routes, unpacked once. Treat it as read-only."""
    folder = CACHE / name
    if not folder.exists():
        draft = CACHE / f"{name}.draft"
        subprocess.run([sys.executable, SHARED / "tools" / "make_split.py", draft, *options], check=True)
        draft.rename(folder)
    return folder


def fold(number: int) -> Path:
    return split(f"fold{number}", "--fold", str(number))


def workspace(data: Path, name: str) -> Path:
    """A data folder with the same inputs and outputs of its own."""
    folder = CACHE / "runs" / f"{data.name}-{name}"
    folder.mkdir(parents=True, exist_ok=True)
    for inputs in data.glob("*_inputs"):
        if not (folder / inputs.name).exists():
            (folder / inputs.name).symlink_to(inputs)
    return folder


def winner_scores() -> dict[str, float]:
    files = [SHARED / "data" / "winner" / f"fold{number}.json" for number in FOLDS]
    return {route: score for file in files for route, score in json.loads(file.read_text()).items()}


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    """Resident memory, summed over the process and its workers."""


def measure(*command: str | Path) -> Usage:
    """Run a command to its end, silently. It must succeed."""
    import psutil

    started, peak, sampled_cpu = time.perf_counter(), 0, {}
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | _AS_INSTALLED)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            sampled_cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        except psutil.NoSuchProcess:
            continue
        time.sleep(min(0.2, 0.005 + (time.perf_counter() - started) / 200))
    _, status, usage = ended
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    # The exact figure leaves out workers that the process did not wait for; the samples do not.
    cpu = max(usage.ru_utime + usage.ru_stime, sum(sampled_cpu.values()))
    return Usage(time.perf_counter() - started, cpu, peak)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
