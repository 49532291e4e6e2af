"""Bunny World's exact model, and from it the best long-run score that any policy can reach."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qwbot.planner import Floats, Transitions, sweeps
from qwbot_sim.grids.bunny import BUNNY, CELLS, CHASES, HOPS, SLIP

_SIZES = tuple(BUNNY.senses.values())
_MOVES = len(BUNNY.actions)
_BOUNDS_MEET = 1e-7


class Optimum(NamedTuple):
    score: float
    actions: NDArray[np.uint8]  # By whole state


def _sure_footed_model() -> Transitions:
    """What follows each hop that really happens."""
    bunny, wolf, food, wolf_moves, hop = np.indices((*_SIZES, _MOVES)).reshape(5, -1)
    bunny = HOPS[bunny, hop]
    wolf = np.where(wolf_moves, CHASES[wolf, bunny], wolf)
    caught = bunny == wolf
    fed = (bunny == food) & ~caught
    # Whichever reappears may do so on any cell but these. If neither does, there is one outcome.
    cells = np.arange(CELLS)
    free = (cells != wolf[:, None]) & (cells != food[:, None])
    pair, cell = np.nonzero(np.where((caught | fed)[:, None], free, cells == 0))
    onward = (
        np.where(caught[pair], cell, bunny[pair]),
        wolf[pair],
        np.where(fed[pair], cell, food[pair]),
        1 - wolf_moves[pair],
    )
    scores = np.where(caught, 0.0, np.where(fed, 1.0, 0.5))
    next_state = np.asarray(np.ravel_multi_index(onward, _SIZES))
    return Transitions(
        BUNNY.state_count, _MOVES, pair, next_state, np.ones(len(pair)), scores[pair]
    )


def bunny_model() -> Transitions:
    sure = _sure_footed_model()
    state, hop = np.divmod(sure.pair, _MOVES)
    action = np.arange(_MOVES)[:, None]
    chance = (SLIP / _MOVES + (1 - SLIP) * (hop == action)) / sure.summed(sure.weight)[sure.pair]
    return Transitions(
        sure.state_count,
        _MOVES,
        (state * _MOVES + action).ravel(),
        np.tile(sure.next_state, _MOVES),
        chance.ravel(),
        np.tile(sure.reward, _MOVES),
    )


def bunny_optimum() -> Optimum:
    """The least and the most that any state gains from a longer horizon bound the optimum.

    That is Odoni's bound, taken over two steps since the wolf moves on every second.
    """
    before: Floats = np.zeros(BUNNY.state_count)
    horizons = sweeps(bunny_model(), 1.0)
    while True:
        _, q = next(horizons), next(horizons)
        values = q.max(axis=1)
        gains, before = (values - before) / 2, values
        if np.ptp(gains) < _BOUNDS_MEET:
            return Optimum(float(gains.mean()), q.argmax(axis=1).astype(np.uint8))
