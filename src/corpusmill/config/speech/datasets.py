"""What goes into a training set, and in which formats."""

from typing import Any, Literal, Self

import regex
from pydantic import Field, create_model, field_validator, model_validator

from corpusmill.config.base import Section
from corpusmill.config.measures import MEASURES, bounds
from corpusmill.config.writers import WRITERS
from corpusmill.records import Split

_FORMATS = tuple(dict.fromkeys(writer.format for writer in WRITERS if writer.format))


class SplitSettings(Section):
    dev: float = Field(0, ge=0, lt=1)
    """The share to [carve](datasets.md#splits) for `dev` from the corpora that have no `split`."""
    test: float = Field(0, ge=0, lt=1)
    """The same, for `test`."""
    by: Literal["speaker", "recording"] | None = None
    """What stays together. Unset: a speaker or, where speakers are few, a recording."""

    @model_validator(mode="after")
    def _leaves_train(self) -> Self:
        if self.dev + self.test >= 1:
            raise ValueError("`dev` and `test` leave nothing for `train`. Keep their sum below 1")
        return self


def _bound(key: str) -> Any:
    measure, side = MEASURES[key[4:]], "below" if key.startswith("min") else "above"
    meaning = f"Train on nothing whose {measure.title} ({measure.unit}) is {side} this."
    least, most = measure.extent
    default = measure.default_min if side == "below" else None
    return float | None, Field(default, ge=least, le=most, description=meaning)


_Bounds: Any = create_model("_Bounds", __base__=Section, **{key: _bound(key) for key in bounds()})


class FieldFilter(Section):
    one_of: tuple[bool | str, ...] | None = Field(None, min_length=1)
    """The field must have one of these values, in any case. `NAME: [a, b]` is short for this."""
    none_of: tuple[bool | str, ...] = ()
    """It may have none of these. Only this test passes a record that lacks the field."""
    min: float | None = None
    """It must be a number, and at least this."""
    max: float | None = None
    """It must be a number, and at most this."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        tests = value if isinstance(value, dict | None) else {"one_of": value}
        if not tests:
            raise ValueError("give it a value, a list, or `one_of`, `none_of`, `min` or `max`")
        return tests

    @field_validator("one_of", "none_of", mode="before")
    @classmethod
    def _as_text(cls, values: Any) -> Any:
        """Or pydantic would take the number 1 for `true`."""
        listed = values if isinstance(values, list | tuple | None) else [values]
        return listed and [str(v) if type(v) in (int, float) else v for v in listed]


class FilterSettings(_Bounds):
    drop_digits: bool = False
    """Train on nothing whose text still holds a digit after `speech.normalize`."""
    metadata: dict[str, FieldFilter] = Field(default_factory=dict)
    """Tests of the corpora's [further columns](datasets.md#metadata), by name."""
    splits: tuple[Split, ...] = ("train",)
    """The splits that these filters and `align.drop_suspect` apply to. Thinning `dev` or `test`
    flatters every error rate."""

    def bounds(self, name: str) -> tuple[float | None, float | None]:
        return getattr(self, f"min_{name}", None), getattr(self, f"max_{name}", None)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name in MEASURES:
            low, high = self.bounds(name)
            if low is not None and high is not None and low > high:
                raise ValueError(f"`min_{name}` is above `max_{name}`, which leaves nothing")
        return self


class NormalizeSettings(Section):
    replace: tuple[tuple[str, str], ...] = ()
    """Pairs of a regular expression and its replacement, such as `[['&', ' and ']]`. They apply in
    order, to the text as it is written, and the aligner hears the result."""
    numbers: Literal["keep", "spell"] = "keep"
    """`spell` writes [numbers](datasets.md#numbers) as they were spoken, in the corpus's
    `language`."""
    punctuation: Literal["keep", "remove"] = "keep"
    """`remove` [spares](datasets.md#text) apostrophes inside words, and signs that are spoken."""
    case: Literal["keep", "lower", "upper"] = "keep"
    """Of the text that is trained on. It is changed last."""
    notes: Literal["keep", "remove"] = "remove"
    """Whether the text that is trained on holds notes such as `[laughs]`."""

    @field_validator("replace")
    @classmethod
    def _are_patterns(cls, pairs: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
        for pattern, replacement in pairs:
            try:
                compiled = regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
            try:  # A replacement is read only when something matches.
                regex.sub(f"|{compiled.pattern}", replacement, "", flags=compiled.flags)
            except (regex.error, IndexError) as error:
                raise ValueError(f"{replacement!r} cannot replace {pattern!r}: {error}") from error
        return pairs

    @property
    def changes_text(self) -> bool:
        return bool(self.replace) or {self.numbers, self.punctuation, self.case} != {"keep"}


class ExportSettings(Section):
    formats: tuple[Literal[_FORMATS], ...] = ()  # type: ignore[valid-type]
    """The [training sets](datasets.md) to write under `datasets/`."""
    sample_rate: int | None = Field(None, ge=4000, le=192_000)
    """Of the clips, in Hz. Unset: 22,050 for `ljspeech`, and each recording's own for
    `huggingface` and `shar`."""
    loudness_lufs: float | None = Field(None, ge=-60, le=0)
    """[Level](datasets.md#loudness) each of those clips to this loudness, such as -23."""
    speakers: bool | None = None
    """Write `ljspeech`'s lines as `id|speaker|text`, from which Piper trains several voices.
    Unset: no, with a reminder if there are several."""
    word_times: bool | None = None
    """Whether cuts and Parquet rows have word times, which need the aligner. Unset:
    [if it runs anyway](datasets.md#when-the-aligner-runs), or for `huggingface`."""
