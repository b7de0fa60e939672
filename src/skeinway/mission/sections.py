"""The building blocks of the mission schema: numbers, and mappings with known keys."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from skeinway.core.errors import suggestion

FARTHEST = 1e7


def _known(word: object, choices: list[str], kind: str) -> None:
    if word not in choices:
        raise ValueError(f"unknown {kind} '{word}'. {suggestion(str(word), choices)}")


def one_of(choices: list[str], kind: str) -> AfterValidator:
    def validate(word: str) -> str:
        _known(word, choices, kind)
        return word

    return AfterValidator(validate)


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
            raise ValueError(
                f"write it as {{{', '.join(f'{key}: ...' for key in cls.model_fields)}}}."
            )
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
