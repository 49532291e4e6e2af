"""Numbers with units, as people type them."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from qwbot_sim.errors import unknown
from qwbot_sim.mistakes import as_typed

_SPELLINGS = {
    ("length", 0.001): "mm millimetre millimeter",
    ("length", 0.01): "cm centimetre centimeter",
    ("length", 1.0): "m metre meter",
    ("length", 0.0254): "in inch inches",
    ("length", 0.3048): "ft foot feet",
    ("time", 0.001): "ms millisecond",
    ("time", 1.0): "s sec second",
    ("time", 60.0): "min minute",
    ("time", 3600.0): "h hour",
    ("angle", math.pi / 180): "deg ° degree",
    ("angle", 1.0): "rad radian",
    ("share", 0.01): "% percent",
    ("voltage", 0.001): "mv millivolt",
    ("voltage", 1.0): "v volt",
}
_UNITS = {name: unit for unit, names in _SPELLINGS.items() for name in names.split()}
EXAMPLES = {"length": "12 cm", "time": "0.2 s", "angle": "40 deg", "share": "50%", "voltage": "5 V"}
_QUANTITY = re.compile(r"([+-]?\s*(?:\d+(?:[.,]\d*)?|[.,]\d+))\s*([^\d\s.,]*)")


def parse_quantity(typed: Any, dimension: str | None) -> float:
    """In metres, seconds, radians, volts or parts of 1. With no dimension, a bare number."""
    text = unicodedata.normalize("NFKC", str(typed)).replace("\N{MINUS SIGN}", "-").strip()
    example = f'Write it like "{EXAMPLES[dimension]}".' if dimension else "Write a plain number."
    match = _QUANTITY.fullmatch(text.casefold()) if len(text) < 50 else None
    if not match:
        raise ValueError(f"{as_typed(typed)} is not a quantity. {example}")
    digits, unit = "".join(match[1].split()), match[2]
    if re.search(r"[1-9]\d*,\d{3}$", digits):
        raise ValueError(f'the comma in "{text}" could mean thousands or decimals. Leave it out.')
    number = float(digits.replace(",", "."))
    if not unit:
        if dimension and number:
            raise ValueError(f'"{text}" needs a unit. {example}')
        return number
    found = _UNITS.get(unit) or _UNITS.get(unit.removesuffix("s"))
    if not found and dimension:
        raise ValueError(unknown("unit", unit, (n for n in _UNITS if _UNITS[n][0] == dimension)))
    if not found or found[0] != dimension:
        raise ValueError(f'"{text}" has the wrong kind of unit. {example}')
    return number * found[1]


def _reader(dimension: str) -> Callable[[Any], float]:
    return lambda typed: parse_quantity(typed, dimension)


def between(least: str, most: str, dimension: str) -> AfterValidator:
    """Limits that are quoted as they are written here, with their units."""
    low, high = (parse_quantity(each, dimension) for each in (least, most))

    def check(value: float) -> float:
        if not low <= value <= high:
            raise ValueError(f"too {'small' if value < low else 'large'}. Use {least} to {most}.")
        return value

    return AfterValidator(check)


def _not_yes_or_no(typed: Any) -> Any:
    if isinstance(typed, bool):
        raise ValueError(f"{as_typed(typed)} is not a number. Write one like 2.")
    return typed


NUMERIC = BeforeValidator(_not_yes_or_no)  # Pydantic would take `true` for 1.
Metres = Annotated[float, BeforeValidator(_reader("length"))]
Seconds = Annotated[float, BeforeValidator(_reader("time"))]
Radians = Annotated[float, BeforeValidator(_reader("angle"))]
Share = Annotated[float, BeforeValidator(_reader("share"))]
