"""Settings files."""

from pathlib import Path

import msgspec

from drivelike.domain.errors import InputError
from drivelike.domain.settings import Settings


def read_settings(path: Path | str) -> Settings:
    try:
        return msgspec.toml.decode(Path(path).read_text(encoding="utf-8-sig"), type=Settings)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
