"""The one way that hot loops are compiled.

Numba's cache notices edits to a kernel's own file only, so kernels that call each other share a file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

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
    return cast(Function, numba.njit(error_model="numpy", **options)(function))
