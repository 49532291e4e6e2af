import math
from functools import cache
from itertools import product
from random import Random

import mdpsolver
import numpy as np
import pytest

import qwbot
from qwbot import InputError, Transitions, value_iteration

ACTIONS, SEEN = ("a", "b"), (0, 1)


def random_problem(seed):
    """Both the chances and the utility depend on the whole history."""

    @cache
    def model(history):
        chance = Random(f"{seed}{history}").random()
        return {0: chance, 1: 1 - chance}

    return model, cache(lambda history: Random(f"u{seed}{history}").uniform(-1, 1))


def worth_of_policy(policy, model, utility, discount, horizon):
    total = 0
    for future in product(SEEN, repeat=horizon):
        history, chance, gained = (), 1, utility(())
        for step, seen in enumerate(future):
            history += (policy[future[:step]],)
            chance *= model(history)[seen]
            history += (seen,)
            gained += discount ** (step + 1) * utility(history)
        total += chance * gained
    return total


def best_of_every_policy(model, utility, discount, horizon):
    pasts = [past for steps in range(horizon) for past in product(SEEN, repeat=steps)]
    policies = (dict(zip(pasts, each, strict=True)) for each in product(ACTIONS, repeat=len(pasts)))
    return max((worth_of_policy(p, model, utility, discount, horizon), p[()]) for p in policies)


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_trying_every_policy(seed):
    model, utility = random_problem(seed)
    discount, horizon = (0.5, 0.9, 1.0, 0.2)[seed % 4], 1 + seed % 3
    found = qwbot.plan(model, utility, ACTIONS, horizon=horizon, discount=discount)
    value, action = best_of_every_policy(model, utility, discount, horizon)
    assert (found.value, found.action) == (pytest.approx(value), action)


def test_it_acts_on_a_cue_that_is_no_longer_in_sight():
    def model(history):
        return {0: 0.5, 1: 0.5} if len(history) == 1 else {0: 1.0, 1: 0.0}

    def utility(history):
        return float(len(history) == 6 and history[4] == ACTIONS[history[1]])

    assert qwbot.plan(model, utility, ACTIONS, horizon=3).value == 1
    assert best_of_every_policy(model, utility, 1, 3)[0] == 1
    for cue in SEEN:
        found = qwbot.plan(model, utility, ACTIONS, horizon=1, history=("a", cue, "a", 0))
        assert found.action == ACTIONS[cue]


def random_mdp(seed, states, actions):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(states), (states, actions))
    chances[chances < 0.5 / states] = 0
    return chances / chances.sum(axis=2, keepdims=True), rng


@pytest.mark.parametrize("seed", range(8))
def test_value_iteration_agrees_with_an_independent_solver(seed):
    chances, rng = random_mdp(seed, 3 + 4 * seed, 2 + seed % 3)
    rewards, discount = rng.normal(size=chances.shape[:2]), (0.6, 0.97)[seed % 2]
    solver = mdpsolver.model()
    solver.mdp(discount=discount, rewards=rewards.tolist(), tranMatWithZeros=chances.tolist())
    solver.solve(algorithm="pi", tolerance=1e-10, parallel=False)
    q = value_iteration(Transitions.from_arrays(chances, rewards), discount)
    assert q.argmax(axis=1).tolist() == solver.getPolicy()
    assert q.max(axis=1) == pytest.approx(solver.getValueVector(), abs=1e-6)


def test_on_a_markov_model_the_tree_and_the_table_are_one():
    chances, rng = random_mdp(0, 3, 2)
    worth = rng.normal(size=3)
    q = value_iteration(Transitions.from_arrays(chances, np.tile(worth, (3, 2, 1))), 0.8, horizon=4)
    for state in range(3):
        found = qwbot.plan(
            lambda history: dict(enumerate(chances[history[-2:]])),
            lambda history: worth[history[-1]],
            range(2),
            horizon=4,
            discount=0.8,
            history=[state],
        )
        assert list(found.action_values.values()) == pytest.approx(q[state])


def test_counts_serve_as_chances_and_a_dead_end_stops_the_episode():
    counts = [[[30, 10], [0, 0]], [[0, 0], [0, 0]]]
    q = value_iteration(Transitions.from_arrays(counts, [[-1, 0], [0, 0]]), 0.5)
    assert q[0].tolist() == [pytest.approx(-1 / (1 - 0.5 * 0.75)), -math.inf]


@pytest.mark.parametrize(
    ("change", "blamed"),
    [
        ({"horizon": 0}, "horizon"),
        ({"horizon": 30, "max_histories": 1000}, "over 1,000 histories"),
        ({"discount": math.nan}, "discount"),
        ({"actions": ()}, "actions"),
        ({"model": lambda history: {0: 0.5}}, "add up to 1"),
        ({"model": lambda history: {0: 1.5, 1: -0.5}}, "0 or more"),
    ],
)
def test_a_bad_problem_is_named(change, blamed):
    model, utility = random_problem(0)
    with pytest.raises(InputError, match=blamed):
        qwbot.plan(
            **{"model": model, "utility": utility, "actions": ACTIONS, "horizon": 2} | change
        )


def test_the_longest_horizon_fits_pythons_stack():
    assert qwbot.plan(lambda history: {0: 1}, lambda history: 1, "a", horizon=200).value == 201


def test_a_table_that_might_never_settle_is_refused():
    with pytest.raises(InputError, match="give a horizon"):
        value_iteration(Transitions.from_arrays([[[1]]], [[1]]), 1.0)
    with pytest.raises(InputError, match="rewards"):
        Transitions.from_arrays([[[1]]], [1, 2])
