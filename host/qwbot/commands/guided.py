"""`selftest` and `calibrate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qwbot.ports import PortOption
from qwbot.terminal import JsonFlag, ProjectArgument, finish
from qwbot_sim.errors import InputError

if TYPE_CHECKING:
    from qwbot.calibration.errands import Kept

app = typer.Typer()


class Part(StrEnum):
    FLOOR = "floor"
    LIGHT = "light"
    WHEELS = "wheels"


@app.command()
def selftest(
    project: Annotated[
        Path | None, typer.Argument(help="Needed only for a robot with its own profile.")
    ] = None,
    port: PortOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the wiring, step by step, with the wheels off the ground."""
    from qwbot import selftest as checks
    from qwbot.guided.robots import guided_session
    from qwbot.project.loading import load_project

    profile = load_project(project, calibrated=False).profile if project else None
    with guided_session(port, profile, attended=not as_json) as session:
        verdict = checks.selftest(session)
    result = {
        "passed": verdict.passed,
        "findings": [finding._asdict() for finding in verdict.findings],
        "unchecked": verdict.unchecked,
        "virtual": session.virtual,
    }
    finish(as_json, result, verdict.describe(session.virtual), failed=not verdict.passed)


@app.command()
def calibrate(
    project: ProjectArgument = Path(),
    only: Annotated[
        list[Part] | None,
        typer.Option(case_sensitive=False, help="Measure this part, and keep the others."),
    ] = None,
    send: Annotated[
        bool, typer.Option("--send", help="Only copy the project's calibration to the board.")
    ] = False,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Only copy the board's calibration to the project.")
    ] = False,
    port: PortOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure this robot and its floor, step by step. Train again afterwards."""
    from qwbot.calibration import errands

    if send + fetch + bool(only) > 1:
        raise InputError("--only, --send and --fetch do different things. Give one of them.")
    if send or fetch:
        kept = (errands.send if send else errands.fetch)(project, port)
    else:
        kept = errands.calibrate(project, port, only or list(Part), attended=not as_json)
    result = kept.calibration.as_json() | {"file": str(kept.path), "in_use": kept.in_use}
    finish(as_json, result | {"traits": kept.traits}, _describe(kept, project, send))


def _describe(kept: "Kept", project: Path, sent: bool) -> str:
    values = kept.calibration.as_toml().partition("\n")[2]
    if not kept.in_use:
        return f"{values}\nKept as {kept.path}, and not used."
    where = "" if kept.calibration.virtual else " and on the board"
    after = "" if sent else f" Next: qwbot train {project}"
    return f"{values}\nKept in {kept.path}{where}.{after}"
