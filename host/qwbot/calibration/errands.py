"""What `qwbot calibrate` can be asked to do."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from qwbot.calibration.effects import measured_traits
from qwbot.calibration.keeping import in_project, keep_on_board, keep_with_project, on_board
from qwbot.calibration.record import CALIBRATION_FILE, Calibration
from qwbot.guided.robots import guided_session, profile_of
from qwbot.link import connect
from qwbot.project.loading import Project, load_project
from qwbot.runs import RECORD_FILE
from qwbot_sim.errors import InputError, QwbotError


class Kept(NamedTuple):
    calibration: Calibration
    path: Path
    traits: dict[str, float]

    @property
    def in_use(self) -> bool:
        return self.path.name == CALIBRATION_FILE


def _open(given: Path) -> Project:
    project = load_project(given, calibrated=False)
    if (project.folder / RECORD_FILE).exists():
        raise InputError(f"{given} is a run, which stays as it was trained. Name its project.")
    return project


def _keep(project: Project, calibration: Calibration) -> Kept:
    path = keep_with_project(project.folder, calibration)
    return Kept(calibration, path, measured_traits(calibration, project.profile))


def calibrate(given: Path, port: str | None, parts: Collection[str], attended: bool) -> Kept:
    project = _open(given)

    from qwbot.calibration.measuring import measure

    with guided_session(port, project.profile, attended) as session:
        # What is not measured now must come from this same robot.
        known = (in_project(project.folder), on_board(session.link))
        this = (project.profile.name, session.virtual)
        base = next((each for each in known if each and (each.robot, each.virtual) == this), None)
        kept = _keep(project, measure(session, project.settings.room, parts, base))
        keep_on_board(session.link, project.folder, kept.calibration, project.profile)
    return kept


def send(given: Path, port: str | None) -> Kept:
    project = load_project(given)
    calibration, path = project.calibration, project.folder / CALIBRATION_FILE
    if calibration is None or calibration.virtual:
        raise InputError(f"{path}: missing, or from a virtual robot. Run: qwbot calibrate {given}")
    with connect(port) as link:
        keep_on_board(link, project.folder, calibration, profile_of(link, project.profile))
    return Kept(calibration, path, measured_traits(calibration, project.profile))


def fetch(given: Path, port: str | None) -> Kept:
    project = _open(given)
    with connect(port) as link:
        profile_of(link, project.profile)
        calibration = on_board(link)
    if calibration is None or calibration.robot != project.profile.name:
        raise QwbotError(
            f"the board has no calibration as this robot. Run: qwbot calibrate {given}"
        )
    return _keep(project, calibration)
