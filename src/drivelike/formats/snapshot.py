"""Models on disk: `model.json`, and the `.npz` that it names. Loading one runs no code from it."""

import io
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import msgspec
import numpy as np

from drivelike.domain.errors import ModelError
from drivelike.formats.files import publish

FORMAT = 1
MANIFEST = "model.json"

Model = TypeVar("Model")


@dataclass(frozen=True)
class _Version:
    format: int


@dataclass(frozen=True)
class _Manifest(_Version):
    kind: str
    arrays_sha256: str
    model_sha256: str
    model: msgspec.Raw


def save_model(model: object, folder: Path) -> None:
    """Write any tree of dataclasses and arrays. Hold `files.exclusive(folder)` meanwhile."""
    pool = _ArrayPool()
    tree = msgspec.json.encode(model, enc_hook=pool.add)
    arrays = pool.to_npz()
    manifest = _Manifest(FORMAT, type(model).__name__, _digest(arrays), _digest(tree), msgspec.Raw(tree))
    current = _arrays_path(folder, manifest)
    # The old manifest keeps its own arrays until the one rename that replaces it.
    publish({current: arrays, folder / MANIFEST: msgspec.json.encode(manifest)})
    for outdated in set(folder.glob(f"arrays-{'[0-9a-f]' * 16}.npz")) - {current}:
        with suppress(OSError):  # The model is saved all the same, and the next save tries again.
            outdated.unlink()


def load_model(folder: Path, kind: type[Model]) -> Model:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder} holds no model ({MANIFEST} is missing); build one first")
    try:
        manifest = _read_manifest(folder)
        if manifest.kind != kind.__name__:
            raise ModelError(
                f"{folder} holds a {manifest.kind}, not a {kind.__name__}; "
                "models from 'build' and from 'fleet build' serve only their own commands"
            )
        try:
            arrays = _arrays_path(folder, manifest).read_bytes()
        except FileNotFoundError:
            if _read_manifest(folder).arrays_sha256 == manifest.arrays_sha256:
                raise
            return load_model(folder, kind)  # A build replaced the model between our two reads.
        if (_digest(arrays), _digest(manifest.model)) != (manifest.arrays_sha256, manifest.model_sha256):
            raise ValueError("its checksums do not match")
        pools = dict(np.load(io.BytesIO(arrays), allow_pickle=False))

        def restore(_: type, place: dict[str, Any]) -> Any:
            start, shape = place["start"], place["shape"]
            return pools[place["pool"]][start : start + prod(shape)].reshape(shape)

        return msgspec.json.decode(manifest.model, type=kind, dec_hook=restore)
    except (OSError, ValueError, KeyError, RecursionError, BadZipFile) as error:
        raise ModelError(f"the model in {folder} is damaged ({error}); build it again") from error


def as_model(model: object, kind: type[Model]) -> Model:
    """From a model, or from its folder."""
    if isinstance(model, str | PathLike):
        return load_model(Path(model), kind)
    if not isinstance(model, kind):
        raise ModelError(f"this takes a {kind.__name__} or its folder, not a {type(model).__name__}")
    return model


def _read_manifest(folder: Path) -> _Manifest:
    text = (folder / MANIFEST).read_bytes()
    if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
        raise ModelError(
            f"the model in {folder} has format {version}, and this release reads up to {FORMAT}; "
            "upgrade drivelike"
        )
    return msgspec.json.decode(text, type=_Manifest)


def _arrays_path(folder: Path, manifest: _Manifest) -> Path:
    return folder / f"arrays-{manifest.arrays_sha256[:16]}.npz"


def _digest(content: bytes | msgspec.Raw) -> str:
    return sha256(content).hexdigest()


class _ArrayPool:
    """Joins arrays end to end by type, since thousands of small zip members are slow to open."""

    def __init__(self) -> None:
        self._arrays: dict[str, list[np.ndarray[Any, Any]]] = defaultdict(list)
        self._lengths: dict[str, int] = defaultdict(int)

    def add(self, array: np.ndarray[Any, Any]) -> dict[str, Any]:
        pool = array.dtype.name
        place = {"pool": pool, "start": self._lengths[pool], "shape": array.shape}
        self._arrays[pool].append(array.ravel())
        self._lengths[pool] += array.size
        return place

    def to_npz(self) -> bytes:
        file = io.BytesIO()
        pools = {pool: np.concatenate(arrays) for pool, arrays in self._arrays.items()}
        np.savez(file, allow_pickle=False, **pools)
        return file.getvalue()
