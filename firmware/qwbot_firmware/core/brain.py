"""One robot's running decision core: put readings into `values`, tick, read the wheel speeds."""

from .arbiters import arbitrate, take_action
from .image import Image
from .reflexes import guard
from .senses import ASLEEP, find_rows, update_senses
from .values import FIRST_SENSE, READING_COUNT, TICK_MS, blank_values, hold_peaks


class Brain:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.rows = [ASLEEP] * len(image.behaviours)
        self.values = blank_values() + image.memory
        self._start = tuple(self.values)
        self._action_count = len(image.actions)
        self.restart()

    def restart(self) -> None:
        """Forget everything but the readings. The next tick decides."""
        for slot in range(READING_COUNT, FIRST_SENSE + len(self.image.memory)):
            self.values[slot] = self._start[slot]
        self._wait_ms = 0
        self._keep_peaks = 0

    def tick(self) -> bool:
        """Latch, decide if it is time, and apply the reflexes. Says whether it decided."""
        hold_peaks(self.values, self._keep_peaks)
        due = self._wait_ms == 0
        if due:
            self.decide()
            self._wait_ms = self.image.period_ms
        self._wait_ms -= TICK_MS
        self._keep_peaks = 0 if due else 1
        guard(self.image.reflexes, self.values)
        return due

    def decide(self) -> None:
        """One decision from the readings as they stand, peaks included."""
        image = self.image
        values = self.values
        update_senses(image.steps, values)
        find_rows(image.behaviours, image.cuts, values, self.rows)
        action = arbitrate(image.rule, image.losses, image.w, self._action_count, self.rows, values)
        take_action(image.actions, action, values)
