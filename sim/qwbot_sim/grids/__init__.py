"""The two benchmark worlds. docs/methods.md gives their rules."""

from qwbot_sim.grids.bunny import BUNNY
from qwbot_sim.grids.house import HOUSE
from qwbot_sim.grids.single import GridEpisode
from qwbot_sim.grids.world import GridWorld

GRIDS = {rules.name: rules for rules in (HOUSE, BUNNY)}

__all__ = ["BUNNY", "GRIDS", "HOUSE", "GridEpisode", "GridWorld"]
