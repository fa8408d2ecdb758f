"""An awkward place to run in costs notices or time, and never the plan."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import drivelike
from drivelike.io.challenge.layout import DataFolder
from drivelike.model.storage import load

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")

APPLY = "apply stops.csv --model model_build_outputs --out plan.csv --jobs 1"
LOST = "drivelike: the work is done, but notices were lost: No space left on device\n"
CHATTY_WORKERS = """
import logging, sys
from drivelike.cli import commands, main
from drivelike.parallel.pool import Pool
from drivelike.settings import Settings

def work(number):
    logging.getLogger("drivelike").warning("Ilość")
    print("x" * 10_000, flush=True)
    return number

def run(_):
    with Pool(Settings(jobs=2)) as pool:
        assert list(pool.map(work, range(4), "Testing")) == [0, 1, 2, 3]

commands.run = run
sys.exit(main.main(["apply", "."]))
"""


def run(folder, command, program=("-m", "drivelike"), stdout=subprocess.PIPE, **environment):
    """The command may end in a shell's redirections. A variable of None is unset."""
    variables = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
    words = ["sh", "-c", f'exec "$@" {command}', "sh", sys.executable, *program]
    return subprocess.run(words, cwd=folder, env=variables, stdout=stdout, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("redirection", "complaint"),
    [(">&-", ""), ("<&- >&- 2>&-", ""), (">/dev/full", LOST), (">/dev/full 2>&1", "")],
)
def test_the_plan_is_written_whatever_became_of_stdout(data, redirection, complaint):
    result = run(data, f"{APPLY} {redirection}")
    assert (result.returncode, result.stderr) == (0, complaint)
    assert (data / "plan.csv").read_text().count("\n") == (data / "stops.csv").read_text().count("\n")


def test_a_model_is_built_though_nothing_reads_the_output(data):
    reader, writer = os.pipe()
    os.close(reader)
    result = run(data, "build . --method shortest --jobs 1", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")
    assert load(DataFolder(data).model).method == "shortest"


def test_an_answer_that_cannot_be_printed_is_an_error_and_its_files_are_written(data):
    result = run(data, "score . >/dev/full")
    assert result.returncode == 1
    assert result.stderr == "drivelike: cannot print the answer: No space left on device\n"
    assert DataFolder(data).scores.exists()


@pytest.mark.parametrize("redirection", ["<&- >&-", ">/dev/full"])
def test_workers_need_no_stdout(tmp_path, redirection):
    result = run(tmp_path, redirection, program=("-c", CHATTY_WORKERS))
    assert (result.returncode, result.stderr) == (0, "")


def test_a_narrow_encoding_loses_no_notice(data):
    result = run(data, APPLY.replace("plan.csv", "Ilość.csv"), PYTHONIOENCODING="cp1252")
    assert (result.returncode, result.stderr) == (0, "")
    assert r"Wrote Ilo\u015b\u0107.csv" in result.stdout
    result = run(data, "", program=("-c", CHATTY_WORKERS), PYTHONIOENCODING="cp1252")
    assert result.stdout.count(r"Ilo\u015b\u0107") == 4
    assert "Traceback" not in result.stdout


def test_progress_bars_are_for_terminals(data):
    assert "%|" not in run(data, APPLY).stdout
    screen, terminal = os.openpty()
    pytest.importorskip("termios").tcsetwinsize(terminal, (24, 80))
    run(data, APPLY, stdout=terminal)
    assert b"%|" in os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)


def test_a_read_only_install_without_a_home_learns_and_plans(data, tmp_path):
    """Files stand where the caches' folders would go, since a mode would not stop root."""
    install, home = tmp_path / "site" / "drivelike", tmp_path / "home"
    shutil.copytree(Path(drivelike.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in (home, *(package.with_name("__pycache__") for package in install.rglob("__init__.py"))):
        blocked.touch()
    (data / "brief.toml").write_text("[context]\nnetworks = 1\nepochs = 1\nwidth = 8\nblocks = 1")
    both = f"""
from drivelike.cli.main import main
exit(main("build . --config brief.toml --jobs 1".split()) or main({APPLY.split()}))
"""
    unset = dict.fromkeys(("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "JAX_COMPILATION_CACHE_DIR"))
    result = run(data, "", program=("-c", both), HOME=home, PYTHONPATH=install.parent, **unset)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("NUMBA_CACHE_DIR") == 1
    assert "Warning" not in result.stdout
    assert load(DataFolder(data).model).context.networks
    assert (data / "plan.csv").exists()
