"""The one way that hot loops are compiled.

Numba's cache notices edits to a kernel's own file only, so kernels that call each other share a file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """For a small helper in an inner loop, where passing arrays would cost more than the work."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
