from pathlib import Path

from qwbot.project.loading import load_project

ROVER = load_project(Path(__file__).with_name("rover.toml"))
AWKWARD_NAMES = {"avoid": "</script><b>x", "keep_off": "=1+1", "rest": "[red]"}
