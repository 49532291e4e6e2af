"""The hand-written baseline: for each task, a tuned priority controller on the same readings."""

from qwbot.hand.driving import hand_outcome

__all__ = ["hand_outcome"]
