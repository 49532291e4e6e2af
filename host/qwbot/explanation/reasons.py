"""Traces a condition back through the firmware's steps to the readings that settled it."""

from collections.abc import Collection, Mapping, Sequence

from qwbot.explanation.vocabulary import Vocabulary
from qwbot.project.signals import FLAG, TIME
from qwbot.tables import Tables
from qwbot_firmware.core.senses import HIGHEST, LOWEST, SINCE, VALUE_LIMIT, WITHIN
from qwbot_firmware.core.values import FIRST_SENSE

Values = Sequence[int]


class Reasons:
    """Tracing stops at the `given` slots, whose values were set and not worked out."""

    def __init__(self, tables: Tables, given: Collection[int] = ()) -> None:
        self.words = Vocabulary(tables.labels)
        image = tables.image
        self._steps: dict[int, tuple[int, int, int, int]] = {}
        pending = {slot for slot, *_ in image.steps}
        for slot, op, a, b, c in image.steps:
            # A step that reads ahead is a memory, and its inputs have moved on since.
            inputs = {a, b, c} if op in (HIGHEST, LOWEST) else {a}
            if slot not in given and not inputs & pending:
                self._steps[slot] = op, a, b, c
            pending.discard(slot)
        timers = {
            slot
            for slot, op, *_ in image.steps
            if op == SINCE and image.memory[slot - FIRST_SENSE] == VALUE_LIMIT
        }
        # By gate, the timer that keeps a behaviour awake after its trigger
        self.holds: dict[int, int] = {
            gate: step[1]
            for _, gate, _ in image.behaviours
            if (step := self._steps.get(gate))
            and (step[0], step[2]) == (WITHIN, 0)
            and step[1] in timers
            and step[1] in self._steps
        }

    def awake(self, gate: int, values: Values, triggered: Mapping[int, Values]) -> str:
        """`triggered` has, by timer, the values when it was last at zero."""
        if gate not in self.holds:
            return self.condition(gate, values)
        timer = self.holds[gate]
        trigger = self._steps[timer][1]
        if not values[timer]:
            return self.condition(trigger, values)
        ago = f"{TIME.show(values[timer])} ago"
        if timer in triggered:
            return f"{self.condition(trigger, triggered[timer])}, {ago}"
        return f"it was woken {ago}"

    def condition(self, slot: int, values: Values) -> str:
        return " and ".join(dict.fromkeys(self._causes(slot, values, True)))

    def measure(self, slot: int, values: Values) -> str:
        """The lowest or highest of several senses is put down to the one that set it."""
        op = self._steps.get(slot, (WITHIN,))[0]
        if op in (HIGHEST, LOWEST) and slot in self.words.terms:
            setters = self._setters(slot, values)
            if len(setters) == 1 and setters[0] in self.words.terms:
                return self.measure(setters[0], values)
        return self.words.fact(slot, values[slot])

    def _setters(self, slot: int, values: Values) -> list[int]:
        parts = dict.fromkeys(self._steps[slot][1:])
        return [part for part in parts if values[part] == values[slot]]

    def _causes(self, slot: int, values: Values, naming: bool) -> list[str]:
        """The outermost name that the user gave is kept, with its cause in brackets."""
        step = self._steps.get(slot)
        named = slot in self.words.terms
        if not step or (named and self.words.terms[slot][1] != FLAG):
            return [self.measure(slot, values)]
        op, source = step[:2]
        if op == WITHIN:
            parts = [source]
        else:
            # One part is enough to make an "or" true or an "and" false.
            one_is_enough = (op == HIGHEST) == bool(values[slot])
            parts = self._setters(slot, values)[: 1 if one_is_enough else None]
        causes = [
            each for part in parts for each in self._causes(part, values, naming and not named)
        ]
        if not named or self._sums_up_readings(slot, values):
            return causes
        fact = self.words.fact(slot, values[slot])
        if not values[slot]:
            return [fact]
        return [f"{fact} ({' and '.join(dict.fromkeys(causes))})"] if naming else causes

    def _sums_up_readings(self, slot: int, values: Values) -> bool:
        """So that it is "bumped_left", and not "bumped (bumped_left)"."""
        op, *parts = self._steps[slot]
        return bool(values[slot]) and op == HIGHEST and max(parts) < FIRST_SENSE
