"""Names for annotations. Import them under `if TYPE_CHECKING`: a board has no `typing`."""

from collections.abc import Sequence
from typing import Protocol

class Ints(Protocol):
    """A list, an array or a memoryview on the board; a NumPy array in the trainer."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...
    def __len__(self) -> int: ...

Rows = Sequence[Sequence[int]]
