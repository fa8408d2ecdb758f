"""What lower layers may ask of the parallel map."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Protocol):
    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], label: str, batch: int = 1
    ) -> Iterator[Result]:
        """Results in the order of `items`, which are read lazily, `batch` to a message.

        `task` may hold a large model: each worker receives it once.
        """

    def in_rounds(self, tasks: Sequence[Callable[[], None]], rounds: int, label: str) -> None:
        """Call every task once a round, on threads of this process: for work that shares much memory."""
