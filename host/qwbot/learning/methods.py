"""The methods that `--method` can name. Each offers its tables to the session."""

from collections.abc import Callable
from functools import partial

from qwbot.learning.arbiters import ARBITERS, train_arbiter
from qwbot.learning.counted import plan
from qwbot.learning.joint import joint
from qwbot.learning.session import Session

Method = Callable[[Session], None]

METHODS: dict[str, Method] = {
    "joint": joint,
    **{name: partial(train_arbiter, arbiter) for name, arbiter in ARBITERS.items()},
    "plan": plan,
}
