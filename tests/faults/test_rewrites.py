"""A file that is written again keeps its permissions and its symbolic links."""

import os
import stat
import sys

import pytest

from drivelike.cli.main import main
from drivelike.errors import OutputError
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.files import publish
from drivelike.model.storage import load

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def rebuild(data, model):
    assert main(["build", str(data), "--model", str(model), "--method=shortest", "--jobs=1"]) == 0


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "plan.csv").write_bytes(b"old")
    return tmp_path / "plan.csv"


@pytest.mark.parametrize("wanted", [0o600, 0o666, 0o440], ids=oct)
def test_a_file_keeps_its_mode_and_gets_a_new_date(plan, wanted):
    plan.chmod(wanted)
    os.utime(plan, (0, 0))
    publish({plan: b"new"})
    assert (plan.read_bytes(), mode(plan)) == (b"new", wanted)
    assert plan.stat().st_mtime > 0


def test_a_new_file_gets_the_usual_mode(plan):
    publish({plan.with_name("new.csv"): b"new"})
    assert mode(plan.with_name("new.csv")) == mode(plan)


def test_root_leaves_a_file_with_its_owner(plan):
    if os.geteuid():
        pytest.skip("needs root")
    os.chown(plan, 1000, 1001)
    publish({plan: b"new"})
    assert (plan.stat().st_uid, plan.stat().st_gid) == (1000, 1001)


@pytest.mark.parametrize("target", ["plan.csv", "later/plan.csv"])
def test_a_chain_of_links_stays(plan, tmp_path, target):
    (tmp_path / "latest.csv").symlink_to(target)
    (link := tmp_path / "today.csv").symlink_to("latest.csv")
    publish({link: b"new"})
    assert link.is_symlink()
    assert (tmp_path / target).read_bytes() == b"new"


def test_other_hard_links_keep_the_old_content_with_a_notice(plan, caplog):
    (backup := plan.with_name("backup.csv")).hardlink_to(plan)
    publish({plan: b"new"})
    assert (plan.read_bytes(), backup.read_bytes()) == (b"new", b"old")
    assert "hard links" in caplog.text


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "plan.csv").symlink_to(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        publish({link: b"new"})
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_a_failure_leaves_a_links_target_and_no_draft(plan, tmp_path):
    (link := tmp_path / "link.csv").symlink_to(plan)
    with pytest.raises(OutputError):
        publish({link: b"new", plan / "impossible.csv": b"new"})
    assert plan.read_bytes() == b"old"
    assert set(tmp_path.iterdir()) == {plan, link}


def test_the_summary_keeps_its_link_and_mode_though_it_is_retracted(next_batch):
    summary, target = DataFolder(next_batch).summary, next_batch / "summary.json"
    earlier = summary.rename(target).read_bytes()
    target.chmod(0o600)
    summary.symlink_to(target)
    assert main(["apply", str(next_batch), "--jobs=1"]) == 0
    assert summary.is_symlink() and mode(target) == 0o600 and target.read_bytes() != earlier


def test_new_arrays_take_the_mode_of_their_manifest(data):
    model = DataFolder(data).model
    (model / "model.json").chmod(0o600)
    rebuild(data, model)
    assert [mode(path) for path in model.glob("[!.]*")] == [0o600, 0o600]


@pytest.mark.parametrize("linked", ["model.json", "[!.]*"])
def test_a_linked_model_stays_whole_under_both_names(data, linked):
    model, alias = DataFolder(data).model, data / "alias"
    alias.mkdir()
    for path in model.glob(linked):
        (alias / path.name).symlink_to(path)
    rebuild(data, alias)
    assert (alias / "model.json").is_symlink()
    assert load(alias).method == load(model).method == "shortest"
    assert len([*alias.glob("*.npz"), *model.glob("*.npz")]) == 1
