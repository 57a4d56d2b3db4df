"""How a server's workers tell each other that the store has changed."""

import mmap
import os

_CELLS, _CELL = 509, 4


class Bell:
    """Memory that forks share, so that hearing of a change takes no call to the store.

    Each process rings a cell of its own. In one common cell, a process could write over another's
    ring and take it for its own.
    """

    def __init__(self) -> None:
        self._shared = mmap.mmap(-1, _CELLS * _CELL)
        self.heard = bytearray(self._shared)

    def state(self) -> bytearray:
        return bytearray(self._shared)

    def has_rung(self) -> bool:
        return self.heard != self._shared[:]

    def ring(self) -> None:
        """Tell the other processes."""
        start = os.getpid() % _CELLS * _CELL
        cell = slice(start, start + _CELL)
        self._shared[cell] = self.heard[cell] = os.urandom(_CELL)
