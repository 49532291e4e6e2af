"""What `joint` promises on the benchmark worlds, for one seed. docs/methods.md has more."""

import pytest

import qwbot
from qwbot_sim.grids import BUNNY, GridWorld

BUNNY_OPTIMUM = 0.5965  # Checked in test_compare.py


@pytest.mark.parametrize("scales", [{}, {"eat": 10}], ids=["as written", "eat x 10"])
def test_joint_gets_four_fifths_of_the_way_to_the_bunnys_optimum(scales):
    found = qwbot.compare(GridWorld(BUNNY, scales), seeds=1, methods=["joint"])
    assert found.methods["joint"].score >= 0.5 + 0.8 * (BUNNY_OPTIMUM - 0.5)


def test_in_the_house_joint_beats_w_learning_and_w_beats_a_fixed_order():
    found = qwbot.compare("house", seeds=1, methods=["joint", "w-learning", "priority"])
    score = {name: row.score for name, row in found.methods.items()}
    assert score["joint"] > 1.1 * abs(score["w-learning"])
    assert score["w-learning"] > score["priority"] + 20
