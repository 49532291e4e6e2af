"""The methods that `--method` can name. Each offers its tables to the session."""

from collections.abc import Callable

from qwbot.learning.joint import joint
from qwbot.learning.session import Session

Method = Callable[[Session], None]

METHODS: dict[str, Method] = {"joint": joint}
