"""What lower layers may ask of the parallel map."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Protocol):
    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], label: str, batch: int = 1
    ) -> Iterator[Result]:
        """Results in the order of `items`, which are read lazily. A `batch` is a third of a second's work.

        `task` may hold a large model: each worker receives it once.
        """

    def stash(self, items: Iterable[Item]) -> AbstractContextManager[Sequence[Item]]:
        """The items on disk instead of in memory, for `in_rounds` to read."""

    def in_rounds(
        self, task: Callable[[Item], Item], states: Sequence[Item], rounds: int, label: str
    ) -> list[Item]:
        """Put each state through `task` again and again, on this machine, where the stash is."""
