"""Counts which rows come up on the test arenas, and who wins there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qwbot.evaluation.scorecard import arenas_name
from qwbot.runs import Run
from qwbot_sim.engine.policy import IN_SITUATION, Block
from qwbot_sim.wheeled import image_policy

Counts = NDArray[np.int64]

CENSUS_EPISODES = 64


@dataclass
class Census:
    episodes: int
    seen: Counts  # By row, the decisions at which its behaviour was awake in it
    won: Counts  # ... and won
    led_by: Counts  # [behaviour, winner]: the decisions in the behaviour's own situation
    stalled: int = 0  # Episodes that the supervisor ended

    def add(self, block: Block, lanes: int) -> None:
        rows, awake, alive = (
            part[:-1, ..., :lanes] for part in (block.rows, block.awake, block.alive)
        )
        leader, row_count, behaviours = block.leader[:, :lanes], len(self.seen), len(self.led_by)
        for index in range(behaviours):
            counted = (awake[:, index] > 0) & (alive > 0)
            self.seen += np.bincount(rows[:, index][counted], minlength=row_count)
            self.won += np.bincount(
                rows[:, index][counted & (leader == index)], minlength=row_count
            )
            at_home = counted & (awake[:, index] == IN_SITUATION)
            self.led_by[index] += np.bincount(leader[at_home], minlength=behaviours)


def take_census(run: Run) -> Census:
    world = run.world()
    policy, shape = image_policy(run.tables.image, world.shape), world.shape
    seen, won = np.zeros((2, shape.row_count), np.int64)
    census = Census(CENSUS_EPISODES, seen, won, np.zeros((shape.behaviour_count,) * 2, np.int64))
    for convoy in world.convoys(arenas_name(0), CENSUS_EPISODES):
        for block, _ in convoy.windows(policy, record=False):
            census.add(block, convoy.lanes)
        census.stalled += int((block.alive[-1, : convoy.lanes] == 0).sum())
    return census
