"""Writing results so that a crash, a full disk or a second run leaves the old ones or the new, whole."""

import logging
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path
from secrets import token_hex

from drivelike.errors import OutputError

log = logging.getLogger(__name__)

_LOCK = ".drivelike.lock"
_DRAFT = ".drivelike-draft"


def publish(files: Mapping[Path, bytes], retract: Iterable[Path] = (), like: Path | None = None) -> None:
    """Put these files in place, in order, once all of them are safely on disk.

    A file keeps its permissions, or takes those of `like`. A symbolic link stays, and its target is replaced.
    Files in `retract` go just before that, so that no crash leaves them describing a newer file.
    """
    streams = [path for path in files if _is_stream(path)]
    # A draft lies beside its file, since a rename cannot cross mounts.
    drafts = {
        path: _real(path).with_name(f".{token_hex(8)}{_DRAFT}") for path in files if path not in streams
    }
    try:
        for path, draft in drafts.items():
            with _writing(path):
                draft.parent.mkdir(parents=True, exist_ok=True)
                _write_draft(draft, files[path], like or path)
                if path.is_file() and path.stat().st_nlink > 1:
                    log.warning("%s has other hard links, which keep the old content.", path)
        for path in streams:
            with _writing(path):
                path.write_bytes(files[path])
        for path in filterfalse(_is_stream, retract):
            with _writing(path):
                _real(path).unlink(missing_ok=True)
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(_real(path))
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, content: bytes, like: Path) -> None:
    """Permissions come before content, so that a private file is never open to others."""
    old = like.stat() if like.is_file() else None
    with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
        if old:
            if sys.platform != "win32":
                for owners in ((-1, old.st_gid), (old.st_uid, -1)):
                    with suppress(OSError):  # Only root may give a file away.
                        os.fchown(file.fileno(), *owners)
            with suppress(OSError):  # Some file systems have no modes.
                shutil.copystat(like, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which a rename would destroy."""
    with _writing(path):
        return path.is_fifo() or path.is_char_device()


def home_of(path: Path) -> Path:
    """The folder for the files that go with this one: another, if it is a link to its namesake there."""
    return real.parent if path.is_symlink() and (real := _real(path)).name == path.name else path.parent


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Be the only run that writes to this folder. The lock ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    # The file stays, and the next run may be another user's, as in a container.
    lock = FileLock(folder / _LOCK, blocking=False, mode=0o666)
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise OutputError(f"another run is writing to {folder}; wait for it to end") from None
    try:
        for abandoned in folder.glob(f".*{_DRAFT}"):
            abandoned.unlink()
        yield
    finally:
        lock.release()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error


def publish_together(files: Mapping[Path, bytes]) -> None:
    """`publish`, for files that belong together and must not be mixed up with another run's."""
    with ExitStack() as locks:
        for folder in {path.parent.resolve() for path in files} if len(files) > 1 else ():
            locks.enter_context(exclusive(folder))
        publish(files)
