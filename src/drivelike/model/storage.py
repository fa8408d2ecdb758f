"""Models on disk: `model.json`, and the `.npz` that it names. Loading one runs no code from it."""

import io
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec
import numpy as np

from drivelike.errors import ModelError, OutputError
from drivelike.io.files import exclusive, home_of, publish
from drivelike.model import format_1
from drivelike.model.schema import from_tree, to_tree
from drivelike.model.snapshot import Snapshot

FORMAT = 2
MANIFEST = "model.json"
_ARRAYS = f"arrays-{'[0-9a-f]' * 16}.npz"
_LARGE_BYTES = 2**20

type Model = Snapshot | str | PathLike[str]
"""A model, or its folder."""


@dataclass(frozen=True)
class _Version:
    format: int


@dataclass(frozen=True)
class _Manifest(_Version):
    arrays_sha256: str
    model_sha256: str
    model: msgspec.Raw
    kind: str = "Snapshot"


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model's files in memory. They open the same, whatever has become of the folder since."""

    folder: Path
    _manifest: _Manifest
    _arrays: bytes

    @property
    def version(self) -> str:
        """It changes whenever the content does."""
        return _digest(f"{self._manifest.model_sha256}{self._manifest.arrays_sha256}".encode())[:12]

    def opened(self) -> Snapshot:
        manifest = self._manifest
        with _reading(self.folder):
            pools = dict(np.load(io.BytesIO(self._arrays), allow_pickle=False))
            tree = json.loads(bytes(manifest.model), object_hook=partial(_restored, pools))
            return from_tree(format_1.migrated(manifest.kind, tree) if manifest.format == 1 else tree)


def save(model: Snapshot, folder: str | PathLike[str]) -> None:
    """Write a model to a folder. One that is already there stays whole until the new one is.

    Raises:
        OutputError: If the folder cannot be written, or another run is writing to it.
    """
    with exclusive(Path(folder)):
        write_model(model, Path(folder))


def write_model(model: Snapshot, folder: Path) -> None:
    """`save`, for a caller that holds the folder's lock."""
    check_folder(folder)
    pool = _ArrayPool()
    tree = msgspec.json.encode(to_tree(model), enc_hook=pool.add)
    arrays = pool.to_npz()
    manifest = _Manifest(FORMAT, _digest(arrays), _digest(tree), msgspec.Raw(tree))
    current, home = _arrays_path(folder, manifest), home_of(folder / MANIFEST)
    # The old manifest keeps its own arrays until the one rename that replaces it.
    publish({current: arrays, folder / MANIFEST: msgspec.json.encode(manifest)}, like=folder / MANIFEST)
    for outdated in {*folder.glob(_ARRAYS), *home.glob(_ARRAYS)}:
        if outdated.name == current.name:
            continue
        with suppress(OSError):  # The model is saved all the same, and the next save tries again.
            outdated.unlink()


def check_folder(folder: Path) -> None:
    """Raises if saving there would replace another program's file. A damaged model of ours may go."""
    path = folder / MANIFEST
    if path.is_file() and not any(folder.glob(_ARRAYS)):
        with path.open("rb") as file:
            if (start := file.read(200)) and b'"arrays_sha256"' not in start:
                raise OutputError(
                    f"{path} is not a drivelike model, so nothing was written; name another folder"
                )


def load(folder: str | PathLike[str]) -> Snapshot:
    """Read a model that this or any earlier release saved.

    Raises:
        ModelError: If the folder holds no model, a damaged one, or one from a later release.
    """
    return read_saved(Path(folder)).opened()


def read_saved(folder: Path) -> SavedModel:
    """The first half of `load`, which is quick."""
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder} holds no model ({MANIFEST} is missing); build one first")
    with _reading(folder):
        manifest = _read_manifest(folder)
        try:
            arrays = _arrays_path(folder, manifest).read_bytes()
        except FileNotFoundError:
            if _read_manifest(folder).arrays_sha256 == manifest.arrays_sha256:
                raise
            return read_saved(folder)  # A build replaced the model between our two reads.
        if (_digest(arrays), _digest(manifest.model)) != (manifest.arrays_sha256, manifest.model_sha256):
            raise ValueError("its checksums do not match")
    return SavedModel(folder, manifest, arrays)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"cannot use the model in {folder}: {error}; upgrade drivelike") from error
    except (OSError, ValueError, LookupError, TypeError, RecursionError, BadZipFile) as error:
        raise ModelError(f"the model in {folder} is damaged ({error}); build it again") from error


def as_model(model: Model) -> Snapshot:
    if isinstance(model, str | PathLike):
        return load(model)
    if not isinstance(model, Snapshot):
        raise ModelError(f"this takes a model or its folder, not a {type(model).__name__}")
    return model


def _read_manifest(folder: Path) -> _Manifest:
    text = (folder / MANIFEST).read_bytes()
    if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
        raise ModelError(f"it has format {version}, and this release reads up to {FORMAT}")
    return msgspec.json.decode(text, type=_Manifest)


def _arrays_path(folder: Path, manifest: _Manifest) -> Path:
    path = folder / f"arrays-{manifest.arrays_sha256[:16]}.npz"
    return path if path.exists() else home_of(folder / MANIFEST) / path.name


def _digest(content: bytes | msgspec.Raw) -> str:
    return sha256(content).hexdigest()


def _restored(pools: Mapping[str, Any], member: dict[str, Any]) -> Any:
    """The array that a JSON object stands for, if it does."""
    if member.keys() == {"pool", "start", "shape"} and isinstance(member["pool"], str):
        start, shape = member["start"], member["shape"]
        return pools[member["pool"]][start : start + prod(shape)].reshape(shape)
    if member.keys() == {"texts", "codes"} and isinstance(member["texts"], list):
        return np.array(member["texts"], object)[member["codes"]]
    return member


class _ArrayPool:
    """Joins arrays end to end by type, since thousands of small zip members are slow to open."""

    def __init__(self) -> None:
        self._arrays: dict[str, list[np.ndarray[Any, Any]]] = defaultdict(list)
        self._lengths: dict[str, int] = defaultdict(int)

    def add(self, array: np.ndarray[Any, Any]) -> dict[str, Any]:
        if array.dtype == object:
            codes = {text: code for code, text in enumerate(dict.fromkeys(array))}
            return {"texts": list(codes), "codes": np.fromiter(map(codes.__getitem__, array), np.int32)}
        # A large array stands alone, so that a reader who needs only others can let it go.
        pool = f"{array.dtype.name}-{len(self._arrays)}" if array.nbytes > _LARGE_BYTES else array.dtype.name
        place = {"pool": pool, "start": self._lengths[pool], "shape": array.shape}
        self._arrays[pool].append(array.ravel())
        self._lengths[pool] += array.size
        return place

    def to_npz(self) -> bytes:
        file = io.BytesIO()
        pools = {pool: np.concatenate(arrays) for pool, arrays in self._arrays.items()}
        np.savez(file, allow_pickle=False, **pools)
        return file.getvalue()
