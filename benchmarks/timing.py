"""CPU time on one core, which other work on the machine disturbs least."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

SPELLS = 5


@contextmanager
def one_core() -> Iterator[None]:
    """Threads that start inside stay on that core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def calls_per_s(call: Callable[[], object], seconds: float) -> float:
    """The median of a few spells that take about `seconds` in all."""

    def spell_s(calls: int) -> float:
        began_s = time.process_time()
        for _ in range(calls):
            call()
        return time.process_time() - began_s

    calls = 1
    with one_core():
        call()  # Which may compile
        while spell_s(calls) < seconds / SPELLS / 2:
            calls *= 2
        return calls / median(spell_s(calls) for _ in range(SPELLS))
