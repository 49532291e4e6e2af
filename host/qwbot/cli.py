"""The `qwbot` command: gathers the commands and turns failures into one line."""

import json
import logging
import pkgutil
import sys
from importlib import import_module
from typing import NoReturn

import typer

from qwbot import commands
from qwbot.terminal import note
from qwbot_sim.errors import InputError, QwbotError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Learned behaviour for small robots. Start with: qwbot demo",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
    return app


def _fail(error: QwbotError) -> NoReturn:
    note(f"qwbot: {error}")
    if "--json" in sys.argv:
        print(json.dumps({"error": str(error)}))
    sys.exit(error.exit_status)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    logger = logging.getLogger("qwbot")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Notes())
    try:
        build_app()(prog_name="qwbot")
    except QwbotError as error:
        _fail(error)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(InputError(f"{where}{error.strerror or error}. Check the path and try again."))
