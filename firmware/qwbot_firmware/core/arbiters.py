"""From table rows to one action.

A Q row is stored as losses: how far each action lies below the row's best. Every tie goes to the
behaviour, or the action, that is listed first.
"""

from .constant import const
from .senses import ASLEEP
from .values import ACTION, NOBODY, WINNER, WISH_LEFT, WISH_RIGHT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Ints, Rows

HIGHEST_W = const(0)
NEGOTIATED = const(1)
LEAST_WORST = const(2)
SUM = const(3)
RULE_COUNT = const(4)

_BEYOND_ANY = const(1 << 20)


def wish_of(losses: "Ints", action_count: int, row: int) -> int:
    """The action that a row prefers."""
    start = row * action_count
    action = 0
    while action < action_count - 1 and losses[start + action]:
        action += 1
    return action


def highest_w(w: "Ints", rows: "Ints") -> int:
    winner = NOBODY
    top = -_BEYOND_ANY
    for index in range(len(rows)):
        row = rows[index]
        if row != ASLEEP and w[row] > top:
            winner = index
            top = w[row]
    return winner


def most_hurt(losses: "Ints", action_count: int, rows: "Ints", action: int, sign: int) -> int:
    """Who loses most under an action or, with `sign` -1, least."""
    found = NOBODY
    top = -_BEYOND_ANY
    for index in range(len(rows)):
        if rows[index] != ASLEEP:
            loss = sign * int(losses[rows[index] * action_count + action])
            if loss > top:
                found = index
                top = loss
    return found


def negotiated(losses: "Ints", action_count: int, rows: "Ints") -> int:
    """The first behaviour awake leads with W = 0; whoever loses more than that takes over."""
    leader = most_hurt(losses, action_count, rows, 0, 0)
    leader_w = 0
    while leader != NOBODY:
        action = wish_of(losses, action_count, rows[leader])
        rival = most_hurt(losses, action_count, rows, action, 1)
        loss = int(losses[rows[rival] * action_count + action])
        if loss <= leader_w:
            break
        leader = rival
        leader_w = loss
    return leader


def compromise(losses: "Ints", action_count: int, rows: "Ints", summed: bool) -> int:
    """The action with the least total loss or, unless `summed`, the least worst one."""
    best = 0
    least = _BEYOND_ANY
    for action in range(action_count):
        cost = 0
        for index in range(len(rows)):
            if rows[index] != ASLEEP:
                loss = int(losses[rows[index] * action_count + action])
                cost = cost + loss if summed else max(cost, loss)
        if cost < least:
            best = action
            least = cost
    return best


def arbitrate(
    rule: int, losses: "Ints", w: "Ints", action_count: int, rows: "Ints", values: "Ints"
) -> int:
    """Return the action and note the winner. A compromise is credited to whoever it suits best."""
    if rule >= LEAST_WORST:
        action = compromise(losses, action_count, rows, rule == SUM)
        values[WINNER] = most_hurt(losses, action_count, rows, action, -1)
        return action
    winner = highest_w(w, rows) if rule == HIGHEST_W else negotiated(losses, action_count, rows)
    values[WINNER] = winner
    return 0 if winner == NOBODY else wish_of(losses, action_count, rows[winner])


def take_action(actions: "Rows", action: int, values: "Ints") -> None:
    values[ACTION] = action
    values[WISH_LEFT] = actions[action][0]
    values[WISH_RIGHT] = actions[action][1]
