"""Command lines as Kaldi's programs parse them: `--name=value` options, then the arguments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpusmill.errors import UserError

_TRUTH = {"": True, "true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class Option(NamedTuple):
    default: bool | int | str
    help: str
    minimum: int = 0


STANDARD = {
    "config": Option("", "A file of --name=value lines. The command line overrides it."),
    "help": Option(False, "Show this text."),
    "print-args": Option(True, "Print the command line to standard error."),
    "verbose": Option(0, "From 1, log each input and every skipped utterance.", minimum=-(2**31)),
}


def parse(options: Mapping[str, Option], words: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The value of every option, by its name with underscores, and the positional arguments."""
    known = {**options, **STANDARD}
    count = next((i for i, w in enumerate(words) if w == "--" or w[:2] != "--"), len(words))
    given = list(map(_split, words[:count]))
    configured = [pair for name, path in given if name == "config" for pair in _read_config(path)]
    values = {name: option.default for name, option in known.items()}
    for name, text in configured + given:
        if name not in known:
            names = ", ".join(f"--{name}" for name in known)
            raise UserError(f"There is no option --{name}. The options are: {names}.")
        values[name] = _convert(name, known[name], text)
    arguments = list(words[count:])
    if arguments[:1] == ["--"]:
        del arguments[0]
    elif late := [word for word in arguments if word.startswith("--")]:
        raise UserError(f"Options go before the other arguments, and {late[0]} does not.")
    return {name.replace("-", "_"): value for name, value in values.items()}, arguments


def describe(options: Mapping[str, Option]) -> str:
    lines = []
    for name, option in {**options, **STANDARD}.items():
        default = "FILE" if option.default == "" else str(option.default).lower()
        lines.append(f"  {f'--{name}={default}':<20} {option.help}")
    return "\n".join(lines)


def _split(word: str) -> tuple[str, str]:
    name, _, text = word[2:].partition("=")
    return name.strip().lower().replace("_", "-"), text.strip()


def _read_config(path: str) -> Iterator[tuple[str, str]]:
    try:
        lines = Path(path).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise UserError(f"Cannot read the config file {path!r}: {error.strerror}.") from error
    for number, line in enumerate(lines, 1):
        if setting := line.partition("#")[0].strip():
            if not setting.startswith("--"):
                raise UserError(f"{path}, line {number}: expected --name=value, not {setting!r}.")
            yield _split(setting)


def _convert(name: str, option: Option, text: str) -> bool | int | str:
    if isinstance(option.default, str):
        return text
    if isinstance(option.default, bool):
        if text.lower() not in _TRUTH:
            raise UserError(f"--{name} is true or false, not {text!r}.")
        return _TRUTH[text.lower()]
    if not re.fullmatch(r"[-+]?[0-9]{1,10}", text):
        raise UserError(f"Write --{name}=N with a whole number, not {text!r}.")
    if int(text) < option.minimum:
        raise UserError(f"--{name} must be at least {option.minimum}, not {text}.")
    return int(text)
