"""The contest between behaviours, drawn on a terminal while the robot drives."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from qwbot.logs.trace import Trace, decide_again
from qwbot.tables import Tables
from qwbot.terminal import printable
from qwbot.tether import Watch
from qwbot_firmware.core import arbiters
from qwbot_firmware.core.brain import Brain
from qwbot_firmware.core.senses import ASLEEP
from qwbot_firmware.core.values import NOBODY


class Contest:
    """Follows the board with a Brain of its own, to learn each behaviour's row."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._brain = Brain(tables.image)
        # Replaced whole, since another thread draws it.
        self._moment: tuple[Trace, list[int], list[int]] | None = None

    def watch(self, batch: Trace) -> None:
        brain = self._brain
        for readings, prior in zip(batch.readings, batch.prior_reflex, strict=True):
            decide_again(brain, readings.tolist(), int(prior))
        self._moment = (batch, brain.rows.copy(), brain.values.copy())

    def __rich__(self) -> RenderableType:
        if self._moment is None:
            return Text("Starting")
        batch, rows, values = self._moment
        stores_w = self._tables.image.rule == arbiters.HIGHEST_W
        table = Table("", "behaviour", "W" if stores_w else "loss", "wish", "sees", box=None)
        table.columns[2].justify = "right"
        for index, row in enumerate(rows):
            won = index == batch.winner[-1]
            cells = (">" if won else "", *self._cells(index, row, int(batch.action[-1]), values))
            style = "bold" if won else "dim" if row == ASLEEP else ""
            table.add_row(*map(_plain, cells), style=style)
        return Group(_plain(self._headline(batch)), table)

    def _headline(self, batch: Trace) -> str:
        labels = self._tables.labels
        winner = batch.winner[-1]
        who = "nobody" if winner == NOBODY else labels.behaviours[winner].name
        reflex = batch.reflex[-1] if batch.reflex[-1] != NOBODY else batch.prior_reflex[-1]
        overruled = "" if reflex == NOBODY else f", overruled by reflex {labels.reflexes[reflex]}"
        return (
            f"{batch.time_s[-1]:.1f} s  {who} wins: {labels.actions[batch.action[-1]]}{overruled}"
        )

    def _cells(self, index: int, row: int, action: int, values: list[int]) -> tuple[str, ...]:
        image, labels = self._tables.image, self._tables.labels
        behaviour = labels.behaviours[index]
        senses = ((name, labels.senses[name]) for name in behaviour.senses)
        sees = ", ".join(
            f"{name} {sense.bins[sum(values[sense.slot] >= edge for edge in sense.edges)]}"
            for name, sense in senses
        )
        if row == ASLEEP:
            return behaviour.name, "", "(asleep)", sees
        count = len(image.actions)
        stores_w = image.rule == arbiters.HIGHEST_W
        stake = image.w[row] if stores_w else image.losses[row * count + action]
        wish = labels.actions[arbiters.wish_of(image.losses, count, row)]
        return behaviour.name, str(stake), wish, sees


def _plain(text: str) -> Text:
    return Text(printable(text), no_wrap=True, overflow="ellipsis")


@contextmanager
def live_view(tables: Tables) -> Iterator[Watch | None]:
    """Yields a `watch` for `drive`, or None where there is no terminal to draw on."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    contest = Contest(tables)
    # Rich draws from its own thread, so a slow terminal cannot hold up the keep-alive.
    with Live(contest, console=console, refresh_per_second=8, redirect_stdout=False):
        yield contest.watch
