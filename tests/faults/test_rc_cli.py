"""What stands between a fresh clone and rc-cli."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from drivelike.cli.main import main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
ROOT = Path(__file__).resolve().parents[2]


def prepare(data):
    return subprocess.run([ROOT / "scripts/prepare_data.sh", data], capture_output=True, text=True)


def test_any_user_may_write_to_the_output_folders_and_to_no_other(data):
    assert prepare(data).returncode == 0
    open_to_all = {folder.name for folder in data.glob("model_*") if folder.stat().st_mode & 0o007 == 0o007}
    assert open_to_all == {"model_build_outputs", "model_apply_outputs", "model_score_outputs"}


def test_the_public_release_gains_the_names_that_rc_clis_scorer_reads(data):
    contents = {path: path.read_bytes() for path in data.glob("*_inputs/new_*")}
    for path in contents:
        path.rename(path.with_name(path.name.replace("new_", "eval_")))
    assert [prepare(data).returncode for _ in range(2)] == [0, 0]
    assert {path: path.read_bytes() for path in contents} == contents
    assert all(len(path.readlink().parts) == 1 for path in contents)
    assert main(["apply", str(data), "--jobs=1"]) == main(["score", str(data)]) == 0


def test_two_batches_are_not_mixed(data):
    (data / "model_apply_inputs/eval_route_data.json").write_text("{}")
    assert "holds both" in prepare(data).stderr
    assert main(["apply", str(data)]) == 1


def test_scripts_are_checked_out_with_line_feeds_on_windows_too():
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("needs a clone")
    scripts = [path.relative_to(ROOT) for path in (*ROOT.glob("*.sh"), *ROOT.glob("scripts/*.sh"))]
    for script in scripts:
        command = ["git", "-c", "core.autocrlf=true", "cat-file", "--filters", f"--path={script}"]
        checked_out = subprocess.check_output([*command, "HEAD:model_build.sh"], cwd=ROOT)
        assert b"\r" not in checked_out
