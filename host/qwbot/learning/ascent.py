"""Softmax tables climbing a policy gradient, and the critic that goes with them."""

import numpy as np

from qwbot.learning.crew import BLOCK_STEPS, FLEETS
from qwbot.learning.gradients import Sums
from qwbot.learning.learned import Table
from qwbot_sim.engine.batch import LANES
from qwbot_sim.fleets import TableShape

LOGIT_RANGE = 12.0
RMS_RATE = 0.02
RMS_FLOOR = 1.0  # In squared normalised advantages: a row seen once barely moves.
CRITIC_PRIOR = 16  # Likewise, in visits


class Ledger:
    """Each fleet's sums, laid out so that clearing and adding them are one call each."""

    def __init__(self, shape: TableShape, features: int) -> None:
        rows = shape.row_count
        shapes = [
            (shape.action_count, rows),
            (rows,),
            (features, 2),
            (shape.behaviour_count, 4),
            (rows,),
        ]
        ends = np.cumsum([np.prod(each) for each in shapes])
        self._store = np.zeros((FLEETS + 1, ends[-1] + 16), np.float32)  # Spare: a cache line

        def views(flat: Table) -> Sums:
            parts = (
                part.reshape(each) for part, each in zip(np.split(flat, ends), shapes, strict=False)
            )
            return Sums(*parts, *(np.zeros((BLOCK_STEPS + n, LANES), np.float32) for n in (0, 1)))

        *self._own, self._total = map(views, self._store)

    def cleared(self, fleet: int) -> Sums:
        self._store[fleet] = 0
        return self._own[fleet]

    def total(self) -> Sums:
        self._store[:-1].sum(axis=0, out=self._store[-1])
        return self._total


class Climber:
    """RMSprop with one scale for each row, so rare rows learn as fast as common ones."""

    def __init__(self, logits: Table) -> None:
        self.logits = logits
        self._mean_square = np.zeros_like(logits)
        self._steps = 0

    def climb(self, gradient: Table, rate: float) -> None:
        square = np.square(gradient)
        self._mean_square += RMS_RATE * (
            square - self._mean_square
        )
        self._steps += 1
        unbiased = self._mean_square / (1 - (1 - RMS_RATE) ** self._steps)
        self.logits += gradient * (rate / np.sqrt(unbiased + RMS_FLOOR))


class Actor(Climber):
    """Logits are [action, row], and kept with each row's best at 0."""

    def __init__(self, logits: Table) -> None:
        super().__init__(logits)
        self.refresh()

    def refresh(self, sharpness: float = 1.0) -> None:
        self.logits -= self.logits.max(axis=0)
        np.maximum(self.logits, -LOGIT_RANGE, out=self.logits)
        self.chances = np.exp(self.logits * sharpness)
        self.chances /= self.chances.sum(axis=0)
        self.odds = self.chances.copy()
        for action in range(1, len(self.odds)):  # Far faster than cumsum along this axis
            self.odds[action] += self.odds[action - 1]

    def gradient(self, advantages: Table, bonuses: Table) -> Table:
        """`advantages` are summed where each action was taken; `bonuses` are known for all."""
        pushes = advantages + self.chances * bonuses
        return pushes - self.chances * pushes.sum(axis=0)


def teach_critic(critic: Table, by_feature: Table, rate: float) -> None:
    critic += rate * by_feature[:, 0] / (by_feature[:, 1] + CRITIC_PRIOR)
