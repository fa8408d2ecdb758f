"""The base of every table in a settings file."""

from functools import cache
from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta
from msgspec.structs import FieldInfo

from drivelike.domain.errors import InputError

_LARGEST = 1e15  # Keeps out TOML's `inf`.

Count: TypeAlias = Annotated[int, Meta(ge=1)]
Positive: TypeAlias = Annotated[float, Meta(gt=0, le=_LARGEST)]
NonNegative: TypeAlias = Annotated[float, Meta(ge=0, le=_LARGEST)]
Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Settings that check their own types and ranges, whether they come from TOML or from Python."""

    def __post_init__(self) -> None:
        for field in _fields(type(self)):
            try:
                value = msgspec.convert(getattr(self, field.name), field.type)
            except msgspec.ValidationError as error:
                raise InputError(f"setting '{field.name}': {error}") from error
            msgspec.structs.force_setattr(self, field.name, value)


@cache
def _fields(group: type[Group]) -> tuple[FieldInfo, ...]:
    return msgspec.structs.fields(group)
