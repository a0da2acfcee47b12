"""A record of the chains' steps, from which an interrupted run resumes.

All else that a sampler does is a quick function of its seed and of these results. So a run that
replays them arrives in the same state, and goes on as if it had never stopped.
"""

from collections.abc import Callable
from typing import Any


class Journal:
    """Results in the order in which they were asked for. `grown` is told of each new one."""

    def __init__(self, entries: list[Any], grown: Callable[[], None]) -> None:
        self.entries, self._grown, self._recalled = entries, grown, 0

    def recall(self, compute: Callable[[], Any]) -> Any:
        """Return the next result, and compute it only if it is not on record."""
        if self._recalled == len(self.entries):
            self.entries.append(compute())
            self._grown()
        self._recalled += 1
        return self.entries[self._recalled - 1]
