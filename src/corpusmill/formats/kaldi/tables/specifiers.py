"""Kaldi's names for tables, such as `ark,t:-` and `scp:feats.scp`, and for places in files."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from corpusmill.errors import UserError

_READ_OPTIONS = {"b", "t", "o", "no", "p", "np", "s", "ns", "cs", "ncs", "bg"}
_WRITE_OPTIONS = {"b", "t", "f", "nf", "p"}
_LOCATION = re.compile(r"(.*?)(?::([0-9]{1,18}))?(?:\[([0-9:, ]*)\])?", re.DOTALL)


@dataclass(frozen=True)
class ReadSpecifier:
    name: str
    """A file, `-`, or a command that ends in `|`."""
    is_script: bool = False
    permissive: bool = False
    """Records that cannot be read are left out, with a warning."""
    is_sorted: bool = False
    once: bool = False
    """No key is looked up twice."""

    @classmethod
    def parse(cls, text: str) -> "ReadSpecifier":
        kinds, options, name = _split(text, _READ_OPTIONS)
        if len(kinds) != 1:
            raise UserError(f"An input is either ark: or scp:, not both: {text!r}.")
        return cls(
            name,
            is_script=kinds == ["scp"],
            permissive=_is_on(options, "p", "np"),
            is_sorted=_is_on(options, "s", "ns"),
            once=_is_on(options, "o", "no"),
        )

    @classmethod
    def of_file(cls, table: str | Path) -> "ReadSpecifier":
        """Also take a bare path: a script file if it ends in `.scp`, and otherwise an archive."""
        if isinstance(table, str) and re.match(r"(\w+,)*(ark|scp)(,\w+)*:", table):
            return cls.parse(table)
        return cls(str(table), is_script=str(table).endswith(".scp"))


@dataclass(frozen=True)
class WriteSpecifier:
    archive: str | None
    """A file, `-`, or a command that starts with `|`. None: the script names each key's file."""
    script: str | None = None
    binary: bool = True
    flush: bool = False
    permissive: bool = False

    @classmethod
    def parse(cls, text: str) -> "WriteSpecifier":
        kinds, options, name = _split(text, _WRITE_OPTIONS)
        flags = not _is_on(options, "t", "b"), _is_on(options, "f", "nf"), "p" in options
        if kinds == ["ark"]:
            return cls(name, None, *flags)
        if kinds == ["scp"]:
            return cls(None, name, *flags)
        archive, comma, script = name.partition(",")
        if kinds != ["ark", "scp"] or not comma:
            raise UserError(f"Write an archive and its index as ark,scp:ARK,SCP, not {text!r}.")
        return cls(archive, script, *flags)

    @property
    def outputs(self) -> list[str]:
        if self.archive is None:
            return []
        return [self.archive] if self.script is None else [self.archive, self.script]


class Location(NamedTuple):
    """Where a script file says an object is: `name`, `name:offset` or `name:offset[range]`."""

    name: str
    offset: int = 0
    part: str | None = None
    """Rows and columns of a matrix, as in `0:99` or `0:99,0:12`, both ends included."""

    @classmethod
    def parse(cls, value: str | bytes) -> "Location":
        text = os.fsdecode(value)
        name, _, digits = text.rpartition(":")
        if name and digits.isascii() and digits.isdigit() and len(digits) < 19:
            return cls(name, int(digits))  # Nearly every line, so worth sparing the pattern.
        name, digits, part = _LOCATION.fullmatch(text).groups()  # type: ignore[union-attr]
        return cls(name, int(digits or 0), part)


def _split(text: str, known: set[str]) -> tuple[list[str], list[str], str]:
    prefix, colon, name = text.partition(":")
    words = [word.strip() for word in prefix.split(",")]
    kinds = [word for word in words if word in ("ark", "scp")]
    if not colon or not kinds:
        kind = "scp" if text.endswith(".scp") else "ark"
        raise UserError(f"{text!r} does not name a Kaldi table. Did you mean {kind}:{text}?")
    if unknown := set(words) - set(kinds) - known:
        raise UserError(
            f"{text!r} has the unknown option {min(unknown)!r}. "
            f"The options here are: {', '.join(sorted(known))}."
        )
    return kinds, words, name.strip()


def _is_on(options: list[str], on: str, off: str) -> bool:
    """Where an option is given twice, the later one counts."""
    return [option for option in options if option in (on, off)][-1:] == [on]
