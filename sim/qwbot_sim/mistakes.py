"""Rewords what the TOML parser and pydantic find, for the person who typed the file."""

import json
import re
from collections.abc import Mapping
from typing import Any

_NUMBER = "{value} is not a number. Write one like 2.5."
_WHOLE = "{value} is not a whole number. Write one like 3."
_TABLE = "{value} is not a table. Write {{ key = value }}, or put its keys under a [heading]."
_YES_OR_NO = "{value} is neither true nor false. Write one of those."
_CAUSES = {
    "missing": "missing. Add it.",
    "string_type": "{value} is not text. Write a name or a condition, in quotes.",
    "string_too_short": "it is empty. Fill it in, or remove the key.",
    "string_too_long": "it is longer than {max_length} characters. Shorten it.",
    "string_pattern_mismatch": "{value} is not in the right form. See the manual for an example.",
    "literal_error": "{value} is not known. Choose from: {expected}.",
    "finite_number": _NUMBER,
    "float_type": _NUMBER,
    "float_parsing": _NUMBER,
    "int_type": _WHOLE,
    "int_parsing": _WHOLE,
    "int_from_float": _WHOLE,
    "bool_type": _YES_OR_NO,
    "bool_parsing": _YES_OR_NO,
    "dict_type": _TABLE,
    "model_type": _TABLE,
    "list_type": "{value} is not a list. Put it in square brackets.",
    "tuple_type": "{value} is not a pair. Write two values, as in [first, second].",
    "too_short": "it has {actual_length} entries. Give it at least {min_length}.",
    "too_long": "it has too many entries. Keep {max_length} at most.",
    "greater_than": "{value} is too small. Use more than {gt:,.10g}.",
    "greater_than_equal": "{value} is too small. Use {ge:,.10g} or more.",
    "less_than_equal": "{value} is too large. Use {le:,.10g} or less.",
}
_TOML_HINTS = {
    r"twice|overwrite|Duplicate": "That name is given twice. Keep one.",
    "[\u2018\u2019\u201c\u201d\u201e]": 'Replace the curly quotes with straight ones: "',
    "[\u2212\u2013]\\d": "Write a minus sign as a plain hyphen: -",
    "[\u00a0\u202f\u200b]": "It has a no-break space, as from a web page. Retype its spaces.",
    r"=\s*(True|False|TRUE|FALSE|yes|no)\b": "Write true or false, in lower case.",
    r"=\s*-?\d+,\d": "Write decimals with a point, and a pair in square brackets.",
    r"\\": "Write a path with / in place of \\.",
    "": 'Text, quantities and names with spaces or accents need quotes, as in "12 cm", '
    "and every quote and bracket must be closed.",
}


def as_typed(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:60]}..."


def toml_mistake(error: Exception, text: str) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1].strip(" \t\r")[:100] if place else ""
    hint = next(hint for sign, hint in _TOML_HINTS.items() if re.search(sign, f"{error} {line}"))
    return f"not valid TOML: {error}{': ' if line else ''}{line}\n{hint}"


def value_mistake(error: Mapping[str, Any]) -> str:
    """The key, with a list's entries counted from 1, and the cause."""
    place = [part for part in error["loc"] if part != "[key]"]
    cause = error["msg"].removeprefix("Value error, ")
    if wording := _CAUSES.get(error["type"]):
        cause = wording.format(value=as_typed(error["input"]), **error.get("ctx", {}))
    if place and isinstance(place[-1], int):
        place.pop()
        if error["type"] == "missing":
            cause = _CAUSES["tuple_type"].format(value=as_typed(error["input"]))
    key = "".join(f" #{part + 1}" if isinstance(part, int) else f".{part}" for part in place)
    return f"{key[1:]}: {cause}" if key else str(cause)
