"""Reads the TOML files that people write, and says which key is wrong and why."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from qwbot_sim.errors import InputError, other_format, unknown
from qwbot_sim.mistakes import toml_mistake, value_mistake

MAX_FILE_BYTES = 256 * 1024


def fold(name: str) -> str:
    """The form in which names are compared: case, accents' encoding and separators are ignored."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


class Section(BaseModel):
    """A TOML table with fixed keys. If it has a `format`, only the default one is read."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        for key, value in table.items():  # First, since a later format may have unknown keys
            version = cls.model_fields.get("format") if fold(key) == "format" else None
            if version and str(value) != str(version.default):
                raise ValueError(f"format: {other_format(value, version.default)}")
        known = [field.alias or name for name, field in cls.model_fields.items()]
        matched: dict[str, Any] = {}
        for key, value in table.items():
            folded = fold(key).replace("behavior", "behaviour").replace("center", "centre")
            if folded not in known:
                raise ValueError(unknown("key", key, known))
            if folded in matched:  # As after [Behaviours.avoid] and [behaviours.rest]
                earlier = matched[folded]
                if not (type(earlier) is type(value) is dict and earlier.keys().isdisjoint(value)):
                    raise ValueError(f'"{folded}" is given twice. Keep one.')
                value = earlier | value
            matched[folded] = value
        return matched


SectionT = TypeVar("SectionT", bound=Section)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{path}: larger than {MAX_FILE_BYTES // 1024} KB. Is it the right file?"
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def parse_settings(text: str, model: type[SectionT], source: object) -> SectionT:
    """`source` names the file in messages."""
    if not text.strip():
        raise InputError(f"{source}: the file is empty. Was it saved?")
    try:
        return model.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source}: {toml_mistake(error, text)}") from None
    except ValidationError as errors:
        raise InputError(f"{source}: {value_mistake(errors.errors()[0])}") from None


def read_settings(path: Path, model: type[SectionT]) -> SectionT:
    return parse_settings(read_text(path), model, path)
