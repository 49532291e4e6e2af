"""Two measures of meaning: what a behaviour earns alone, and how often it leads at home."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from qwbot.learning.crew import FLEETS, Crew
from qwbot.learning.learned import Table, greedy_odds
from qwbot_sim.engine.policy import IN_SITUATION, Block, Policy
from qwbot_sim.fleets import Fleet, new_block

Floats = NDArray[np.float64]
# Given a fleet's number, that fleet at each moment from which trials should start.
Moments = Callable[[int], Iterable[Fleet]]

_MOMENTS_PER_FLEET = 8


def fresh_moments(crew: Crew, policy: Policy, name: str) -> Moments:
    """Moments spread through an episode's worth of driving by `policy`."""

    def moments(index: int) -> Iterator[Fleet]:
        fleet = crew.world.fleet(f"{name}/{index}")
        steps = crew.world.episode_steps // _MOMENTS_PER_FLEET
        between = new_block(max(1, steps // FLEETS), crew.world.shape.behaviour_count)
        for moment in range(_MOMENTS_PER_FLEET * FLEETS):
            if moment % FLEETS == index:
                yield fleet
            fleet.roll(policy, between)

    return moments


def _first_spells(fleet: Fleet, spells: Policy, behaviour: int, block: Block) -> tuple[float, int]:
    """The summed reward of each lane's first spell, and how many had time to finish one."""
    fleet.fork().roll(spells, block)
    starts = block.spell == spells.spell_steps
    in_time = (starts & (block.alive[:-1] > 0))[: spells.spell_steps + 1].any(axis=0)
    counted = (starts.cumsum(axis=0) == 1) & (block.spell > 0) & in_time
    return block.rewards[:, behaviour][counted].sum(), in_time.sum()


def solo_rewards(
    crew: Crew, policy: Policy, contenders: Sequence[Table], moments: Moments
) -> Floats:
    """[behaviour, contender]: the mean reward of a spell, or NaN if the situation never arose.

    `policy` drives up to the situation. Each contender's odds then take over from the same state.
    """
    behaviours, steps = crew.world.shape.behaviour_count, crew.world.horizons.spell_steps

    def trials(index: int) -> Floats:
        block, found = new_block(2 * steps, behaviours), np.zeros((behaviours, len(contenders), 2))
        for fleet in moments(index):
            for behaviour, contender in np.ndindex(found.shape[:2]):
                only = (np.arange(behaviours) == behaviour).astype(np.float32)
                spells = policy._replace(
                    odds=contenders[contender], spell_odds=only, spell_steps=steps
                )
                found[behaviour, contender] += _first_spells(fleet, spells, behaviour, block)
        return found

    totals, counts = np.moveaxis(np.sum(crew.each(trials), axis=0), -1, 0)
    return totals / np.where(counts, counts, np.nan)


def solo_shares(crew: Crew, policy: Policy, teachers: NDArray[np.intp], moments: Moments) -> Floats:
    """How far each behaviour is from random to its teacher; NaN if it has nothing to learn."""
    actions = crew.world.shape.action_count
    wishes = policy.losses.reshape(-1, actions).argmin(axis=1)
    odds = (
        greedy_odds(wishes, actions),
        greedy_odds(wishes, actions, 1.0),
        greedy_odds(teachers, actions),
    )
    own, random, best = solo_rewards(crew, policy, odds, moments).T
    return (own - random) / np.where(best - random > 1e-9, best - random, np.nan)


def leading(block: Block) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """[step, behaviour, lane]: whether it was in its own situation, and whether it won."""
    behaviours = np.arange(block.rows.shape[1])[:, None]
    return block.awake[:-1] == IN_SITUATION, block.leader[:, None] == behaviours


def lead_shares(crew: Crew, policy: Policy, moments: Moments) -> Floats:
    """The share of its own situation in which each behaviour leads; 1 if that never arose."""

    def counts(index: int) -> Floats:
        block = new_block(4 * crew.world.horizons.spell_steps, crew.world.shape.behaviour_count)
        found = np.zeros((2, block.rows.shape[1]))
        for fleet in moments(index):
            fleet.fork().roll(policy, block)
            at_home, won = leading(block)
            found += np.sum([at_home & won, at_home], axis=(1, 3))
        return found

    led, at_home = np.sum(crew.each(counts), axis=0) + 1
    return led / at_home
