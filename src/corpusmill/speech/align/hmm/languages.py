"""Each language has an aligner of its own, since the same letters stand for other sounds.

A folder of the sample, the HMM or a round's network holds the first language's files itself, and
each other's in languages/CODE. A language that has none uses the first's.
"""

import re
from pathlib import Path

UNSTATED = "und"
"""BCP 47's code for a language that is not determined."""

_OTHERS = "languages"


def primary_language(code: str | None) -> str:
    """Varieties such as `pt-BR` and `pt-PT` share an aligner."""
    return re.split("[-_]", code or UNSTATED)[0].lower()


def place_of(language: str) -> Path:
    """Within such a folder, for a language that is not the first."""
    return Path(_OTHERS, language)


def places_in(folder: Path) -> list[Path]:
    """Of each language that it holds."""
    return [Path(), *(place_of(own.name) for own in sorted(folder.glob(f"{_OTHERS}/[a-z]*")))]


def for_language(folder: Path, language: str) -> Path:
    return own if (own := folder / place_of(language)).is_dir() else folder
