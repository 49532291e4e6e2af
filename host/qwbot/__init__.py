"""Learned behaviour for small robots. docs/python-api.md describes what is exported here."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that commands which only talk to a robot start at once.
_EXPORTS = {
    "train": "qwbot.training",
    "evaluate": "qwbot.evaluation.scorecard",
    "load_project": "qwbot.project.loading",
    "open_run": "qwbot.runs",
    "Steps": "qwbot.custom_rewards",
    "make_env": "qwbot.environments",
    "load_controller": "qwbot.controller",
    "compare": "qwbot.comparison.running",
    "plan": "qwbot.planner",
    "value_iteration": "qwbot.planner",
    "Transitions": "qwbot.planner",
    "InputError": "qwbot_sim.errors",
    "QwbotError": "qwbot_sim.errors",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'qwbot' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
