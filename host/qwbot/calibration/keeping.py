"""Keeps a calibration with its project and on the board, and never loses an older one."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from qwbot.calibration.effects import board_trims
from qwbot.calibration.record import CALIBRATION_FILE, Calibration, parse_calibration
from qwbot.link import Link
from qwbot.runs import Run
from qwbot.terminal import note
from qwbot_sim.errors import InputError
from qwbot_sim.profile import Profile
from qwbot_sim.settings import read_text

SHELF = "calibrations"


def _shelve(folder: Path, content: bytes) -> Path:
    """Put it among the calibrations that are not in use, unless it is there already."""
    shelf = folder / SHELF
    shelf.mkdir(exist_ok=True)
    for number in count(1):
        path = shelf / f"{number:03}.toml"
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(content)
        if path.read_bytes() == content:
            break
    return path


def in_project(folder: Path) -> Calibration | None:
    """None also for a file that cannot be read, which calibrating again is the way to mend."""
    path = folder / CALIBRATION_FILE
    with suppress(InputError):
        return parse_calibration(read_text(path), path)
    return None


def keep_with_project(folder: Path, calibration: Calibration) -> Path:
    """Returns where it went: only to the shelf, if it is virtual and the one in use may be real."""
    path, content = folder / CALIBRATION_FILE, calibration.as_toml().encode()
    earlier = in_project(folder)
    if path.exists() and calibration.virtual and not (earlier and earlier.virtual):
        note(f"{path} is not from a virtual robot, so it stays in use.")
        return _shelve(folder, content)
    if path.exists() and earlier != calibration:
        note(f"The calibration before is kept as {_shelve(folder, path.read_bytes())}.")
    draft = path.with_suffix(".new")
    draft.write_bytes(content)
    draft.replace(path)
    return path


def on_board(link: Link) -> Calibration | None:
    """None also for a damaged one, which calibrating again is the way to mend."""
    with suppress(ValueError, TypeError):
        stored = link.fetch_calibration() or {}
        return Calibration.model_validate({k: v for k, v in stored.items() if k != "trims"})
    return None


def keep_on_board(link: Link, folder: Path, calibration: Calibration, profile: Profile) -> None:
    """What the board held goes to the project's shelf first."""
    earlier = on_board(link)
    if earlier and earlier != calibration:
        note(f"The board's was kept as {_shelve(folder, earlier.as_toml().encode())}.")
    link.send_calibration(calibration.as_json() | {"trims": board_trims(calibration, profile)})


def disagreement(link: Link, run: Run) -> str | None:
    """What to do about it, if a run was trained for other trims than the board applies."""
    trained, held = in_project(run.folder), on_board(link)
    if trained == held:
        return None
    if trained is None:
        return "The board is calibrated, but this run was trained without that. Train again."
    cure = "calibrate PROJECT" if trained.virtual else f"calibrate {run.folder} --send"
    whose = "a virtual robot's calibration" if trained.virtual else "a calibration"
    return f"This run was trained for {whose} that the board does not hold. Run: qwbot {cure}"
