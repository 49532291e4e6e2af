"""A training run's folder: the tables, and all that is needed to repeat and judge them."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

from qwbot.tables import Tables
from qwbot_sim.errors import InputError, require_format
from qwbot_sim.profile import Profile
from qwbot_sim.settings import read_settings, read_text

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from qwbot.project.loading import Project
    from qwbot_sim.wheeled import WheeledWorld

RUN_FORMAT = 1
RECORD_FILE = "run.json"
TABLES_FILE = "tables.qwt"
ROBOT_FILE = "robot.toml"
LEARNING_FILE = "learning.npz"
RUNS_FOLDER = "runs"
LATEST_FILE = "latest.txt"


@dataclass(frozen=True)
class Run:
    folder: Path
    record: dict[str, Any]

    @property
    def tables_path(self) -> Path:
        return self.folder / TABLES_FILE

    @cached_property
    def tables(self) -> Tables:
        return Tables.load(self.tables_path)

    @cached_property
    def profile(self) -> Profile:
        return read_settings(self.folder / ROBOT_FILE, Profile)

    @cached_property
    def project(self) -> "Project":
        """The project as it was when this run was trained."""
        from qwbot.project.loading import load_project

        return load_project(self.folder)

    def world(self, **options: Any) -> "WheeledWorld":
        return self.project.world(self.tables.image, **options)

    def learned(self, name: str) -> "NDArray[Any]":
        """By row: `teachers`, the action of the best solo training, or `visits` in training."""
        import numpy as np

        path = self.folder / LEARNING_FILE
        try:
            with np.load(path, allow_pickle=False) as stored:
                found: NDArray[Any] = stored[name]
            if found.shape == (self.tables.image.row_count,):
                return found
        except (ValueError, KeyError, EOFError, BadZipFile):
            pass
        raise InputError(f"{path}: damaged, or from another run. Train again.")


def _latest_run(project_folder: Path) -> Path:
    pointer = project_folder / RUNS_FOLDER / LATEST_FILE
    if not pointer.is_file():
        raise InputError(
            f"{project_folder}: neither a run nor a project that has been trained. "
            f"Check the path, or run: qwbot train {project_folder}"
        )
    return pointer.parent / read_text(pointer).strip()


def open_run(given: Path | str) -> Run:
    """`given` is a run's folder or a project, which stands for its latest run."""
    folder = Path(given).expanduser()
    folder = folder.parent if folder.is_file() else folder
    if not (folder / RECORD_FILE).is_file():
        folder = _latest_run(folder)
    path = folder / RECORD_FILE
    try:
        record = json.loads(read_text(path))
        version = record["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: damaged. Train again, or name another run.") from None
    require_format(version, RUN_FORMAT, path)
    return Run(folder, record)
