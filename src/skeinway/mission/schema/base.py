"""The building blocks of the mission schema: numbers, and mappings with known keys."""

import inspect
import reprlib
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from skeinway.core.errors import InputError, suggestion

FARTHEST = 1e7
UNION_TAGS = ("[x, y, z]", "{lat, lon, alt}")
"""Of the two ways to write a position. Messages leave them out."""

FIRST_FAULT = Field(fail_fast=True)
"""For a list that may be long. A suggestion for each of its entries could take minutes."""

_MOST_ERRORS = 5


def _known(word: object, choices: list[str], kind: str) -> None:
    if word not in choices:
        raise ValueError(f"unknown {kind} '{word!s:.60}'. {suggestion(f'{word!s:.60}', choices)}")


def one_of(choices: list[str], kind: str) -> AfterValidator:
    def validate(word: str) -> str:
        _known(word, choices, kind)
        return word

    return AfterValidator(validate)


def with_keys(choices: list[str]) -> BeforeValidator:
    def validate(value: Any) -> Any:
        for key in value if isinstance(value, dict) else ():
            _known(key, choices, "key")
        return value

    return BeforeValidator(validate)


def written_as(form: str, length: int) -> BeforeValidator:
    def validate(value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != length:
            raise ValueError(f"write it as {form}.")
        return value

    return BeforeValidator(validate)


Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-FARTHEST, le=FARTHEST)]
Length = Annotated[Number, Field(gt=0)]
Corner = Annotated[tuple[Number, Number], written_as("[x, y]", 2)]
Triple = Annotated[tuple[Number, Number, Number], written_as("[x, y, z]", 3)]


class Section(BaseModel):
    """A mapping with known keys. One that is left empty has its defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    bare_key: ClassVar[str | None] = None
    """The key that a plain string stands for."""

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: Any) -> Any:
        if isinstance(value, str) and cls.bare_key:
            return {cls.bare_key: value}
        if not isinstance(value, dict | None):
            own_first = (key for base in cls.__mro__ for key in inspect.get_annotations(base))
            keys = ", ".join(f"{key}: ..." for key in own_first if key in cls.model_fields)
            raise ValueError(f"write it as {{{keys}}}.")
        for key in value or {}:
            _known(key, list(cls.model_fields), "key")
        return value or {}


class Choice(Section):
    """A mapping with exactly one of its keys."""

    @model_validator(mode="before")
    @classmethod
    def _has_one_key(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {value: None}
        if not isinstance(value, dict) or len(value) != 1:
            raise ValueError(
                f"each entry must be exactly one of: {', '.join(cls.model_fields)}. "
                "Start each with '-', and indent its own keys under it."
            )
        return {key: {} if settings is None else settings for key, settings in value.items()}

    @property
    def chosen(self) -> Section:
        section: Section = getattr(self, next(iter(self.model_fields_set)))
        return section


_Model = TypeVar("_Model", bound=Section)


def validated(document: Any, model: type[_Model], subject: str) -> _Model:
    """`subject` opens the message of an error."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        faults = "".join(f"\n  {_describe(fault)}" for fault in error.errors()[:_MOST_ERRORS])
        raise InputError(f"{subject} needs mending:{faults}") from None


def _describe(fault: ErrorDetails) -> str:
    """One fault, with its place in the file. Entries of a list count from 1."""
    parts = [part for part in fault["loc"] if part not in UNION_TAGS]
    parts = parts[:-2] if parts[-1:] == ["[key]"] else parts
    where = " > ".join(f"item {part + 1}" if isinstance(part, int) else part for part in parts)
    if fault["type"] == "missing":
        what = "this is missing."
    elif fault["type"] == "value_error":
        what = str(fault["ctx"]["error"])
    else:
        what = fault["msg"].replace("Input should", "it should").replace(" after validation", "")
        value = fault["input"]
        what += "." if isinstance(value, list | dict) else f", not {_shown(value)}."
    return f"{where or 'top level'}: {what}"


def _shown(value: object) -> str:
    return "empty" if value is None else "NaN" if value != value else reprlib.repr(value)
