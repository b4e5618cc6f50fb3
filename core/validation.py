"""Check a document against a pydantic model, and say what is wrong with it as an `InputError`."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from core.errors import InputError

_EXPECTED = {
    "float_type": "a number",
    "int_type": "a whole number",
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "tuple_type": "a list",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
    "literal_error": "{expected}",
}
_REASONS = {
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:,.0f}",
    "less_than_equal": "must be at most {le:,.0f}",
    "finite_number": "must be finite",
    "string_too_short": "must be at least one character long",
    "string_too_long": "must be at most {max_length} characters long",
    "string_pattern_mismatch": "must be free of line breaks and other control characters",
    "too_short": "must have at least {min_length} item(s)",
    "too_long": "must have at most {max_length:,} items",
}


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Whole = Annotated[int, Field(strict=True), BeforeValidator(_whole)]
"""An integer, which may be written as `2e4`."""


class Section(BaseModel):
    """An immutable table with no unknown keys. A validator raises `InputError` with a place inside the table."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in table if isinstance(table, Mapping) else ():
            if key not in known:
                shown = str(key)[:80].encode(errors="replace").decode()
                raise InputError(shown, f"unknown key. {suggestion(shown, known)}")
        return table


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], document: object, place: str = "") -> Model:
    """`document` as a `model`. The first thing wrong with it is raised, with its place under `place`."""
    try:
        return model.model_validate(document)
    except ValidationError as failure:
        raise _explained(failure.errors(include_url=False), document, place) from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, or else lists them."""
    names = list(known)
    folded = {each.casefold(): each for each in names}
    if nearest := get_close_matches(name[:80].casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    return f"Known: {listed(names)}." if names else "There are none."


def listed(names: Sequence[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _explained(errors: list[ErrorDetails], document: object, root: str) -> InputError:
    """A union fails once for each of its members. The member whose type fits says the most."""
    places = [root + "".join(_steps(error, document)) for error in errors[:8]]
    related = [(at, error) for at, error in zip(places, errors, strict=False) if at.startswith(places[0])]
    place, error = max(related, key=lambda pair: (len(pair[0]), pair[1]["type"] not in _EXPECTED))
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(f"{place}.{cause.place}".strip("."), cause.reason)
    return InputError(place.lstrip("."), _reason(error, [each for at, each in related if at == place]))


def _steps(error: ErrorDetails, document: Any) -> Iterator[str]:
    """The error's path through the document, without pydantic's names for the members of unions."""
    for step in error["loc"]:
        if isinstance(document, Mapping) and step in document:
            document = document[step]
            yield f".{step}"[:80]
        elif isinstance(document, list | tuple) and isinstance(step, int) and step < len(document):
            document = document[step]
            yield f"[{step}]"
        elif error["type"] == "missing" and step == error["loc"][-1]:
            yield f"[{step}]" if isinstance(step, int) else f".{step}"


def _reason(error: ErrorDetails, alternatives: list[ErrorDetails]) -> str:
    if error["type"] == "missing":
        return "is required"
    given = reprlib.repr(error["input"])
    if error["type"] in _EXPECTED:
        kinds = dict.fromkeys(_EXPECTED[each["type"]].format(**each.get("ctx", {})) for each in alternatives)
        return f"must be {' or '.join(kinds)}, not {given}"
    if error["type"] in _REASONS:
        return f"{_REASONS[error['type']].format(**error.get('ctx', {}))}, not {given}"
    return f"{error['msg']}: {given}"
