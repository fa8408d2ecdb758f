"""The one way that hot loops are compiled.

Numba's cache notices edits to a kernel's own file only, so kernels that call each other share a file.
"""

import logging
from collections.abc import Callable
from functools import cache, partial
from multiprocessing import parent_process
from typing import Any, TypeVar, cast

import numba

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return _compile(function, cache=True)


def in_place(function: Function) -> Function:
    """For a kernel that makes no arrays. It skips reference counting, which can outweigh the work."""
    return _compile(function, cache=True, _nrt=False)


def inlined(function: Function) -> Function:
    """For a helper in an inner loop that makes no arrays."""
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: Function, **options: Any) -> Function:
    compiler = partial(numba.njit, function, error_model="numpy", **options)
    try:
        return cast(Function, compiler())
    except RuntimeError:  # Numba insists on a folder that it can write to.
        _say_uncached()
        return cast(Function, compiler(cache=False))


@cache
def _say_uncached() -> None:
    if not parent_process():
        remedy = "set NUMBA_CACHE_DIR to a writable folder"
        log.info(
            "Compiled code cannot be kept, so each run compiles it again. To save that time, %s.", remedy
        )
