"""Files from the dispatcher's browser, put where the readers can open them."""

from pathlib import Path

from msgspec import Struct

from drivelike.io.tables.workbooks import WORKBOOKS
from drivelike.io.tables.writing import TABLE_SUFFIXES


class Upload(Struct, forbid_unknown_fields=True):
    name: str
    """For messages. It is never used as a path."""
    content: bytes

    @property
    def suffix(self) -> str:
        """One that the readers know. They take any other file for text."""
        return next((own for own in (*WORKBOOKS, *TABLE_SUFFIXES) if self.name.lower().endswith(own)), ".csv")


class Uploads:
    """The files of one request, in a folder of its own."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._names = folder, dict[Path, str]()

    def saved(self, upload: Upload) -> Path:
        path = self._folder / f"upload-{len(self._names)}{upload.suffix}"
        path.write_bytes(upload.content)
        self._names[path] = upload.name
        return path

    def in_their_names(self, message: str) -> str:
        """The message with the user's name for each file, in place of our path."""
        for path, name in self._names.items():
            message = message.replace(str(path), name)
        return message
