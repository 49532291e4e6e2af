"""A contest as rows of plain text."""

from qwbot.explanation.contest import Contest, stake_name
from qwbot.explanation.vocabulary import bin_of
from qwbot.tables import BehaviourLabel, Tables


def _sees(tables: Tables, behaviour: BehaviourLabel, contest: Contest) -> str:
    senses = ((name, tables.labels.senses[name]) for name in behaviour.senses)
    return ", ".join(
        f"{name} {sense.bins[bin_of(sense, contest.seen[sense.slot])]}" for name, sense in senses
    )


def contest_rows(tables: Tables, contest: Contest) -> list[tuple[str, ...]]:
    """The heading, then a row for each behaviour."""
    rows: list[tuple[str, ...]] = [("", "behaviour", stake_name(tables.image.rule), "wish", "sees")]
    for index, behaviour in enumerate(tables.labels.behaviours):
        if standing := contest.standings[index]:
            mark = ">" if index == contest.winner else ""
            wish, sees = tables.labels.actions[standing.wish], _sees(tables, behaviour, contest)
            rows.append((mark, behaviour.name, str(standing.stake), wish, sees))
        else:
            rows.append(("", behaviour.name, "", "(asleep)", f"wakes when {behaviour.when}"))
    return rows
