"""Writing results so that a crash, a full disk or a second run leaves the old ones or the new, whole."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

from drivelike.errors import OutputError

_LOCK = ".drivelike.lock"
_DRAFT = ".drivelike-draft"


def publish(files: Mapping[Path, bytes], retract: Iterable[Path] = ()) -> None:
    """Put these files in place, in order, once all of them are safely on disk.

    Files in `retract` go just before that, so that no crash leaves them describing a newer file.
    """
    # A draft lies beside its file, since a rename cannot cross mounts.
    drafts = {path: path.with_name(f".{token_hex(8)}{_DRAFT}") for path in files}
    try:
        for path, content in files.items():
            with _writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with drafts[path].open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
        for path in retract:
            with _writing(path):
                path.unlink(missing_ok=True)
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(path)
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()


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
