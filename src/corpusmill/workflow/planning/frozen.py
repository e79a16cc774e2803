"""frozen/: what `corpusmill freeze` kept of a build, which later builds use in place of learning.

frozen.json has the version, the settings that each part was learned with, and the shards of speech
as they then were. Each part is a folder or a file beside it. trained_on.json has the `audio_mark`
of each utterance that was `train` for each part.
"""

from functools import reduce
from pathlib import Path
from typing import Any

from corpusmill.config.root import Config
from corpusmill.files import copy_folder, read_versioned
from corpusmill.stages import LEARNED_WITH
from corpusmill.wording import first_few
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.changes import differences

HEADER = "frozen.json"
TRAINED_ON = "trained_on.json"
VERSION = 1
COPY_FROZEN = f"{__name__}:copy_frozen"


class Frozen:
    def __init__(self, layout: Layout) -> None:
        self.folder = layout.frozen
        header: dict[str, Any] = {}
        if any(self.folder.glob("[!.]*")):
            header = read_versioned(self.folder / HEADER, "what `corpusmill freeze` kept", VERSION)
        self.settings: dict[str, Any] = header.get("settings", {})
        """By part. One that the user has deleted is no longer frozen."""
        self.settings = {part: one for part, one in self.settings.items() if self.find(part)}
        self.shards: set[str] = set(header.get("shards", ()))

    def find(self, part: str) -> Path | None:
        """Such as `aligner` or `tokenizers/char`, if it is frozen."""
        is_listed = part.partition("/")[0] in self.settings
        return self.folder / part if is_listed and (self.folder / part).exists() else None

    def trained_on(self) -> dict[str, set[str]]:
        path = self.folder / TRAINED_ON
        marks = read_versioned(path, "a list of audio", VERSION) if path.exists() else {}
        return {part: set(marks[part]) for part in self.settings if part in marks}

    def notes(self, config: Config) -> list[str]:
        if not self.settings:
            return []
        parts = ", ".join(part.removesuffix(".json") for part in self.settings)
        notes = [f"Frozen: {parts}. Delete {self.folder} to learn them anew."]
        now = config.model_dump(mode="json")
        for part, then in self.settings.items():
            if changed := [key for key, _, _ in differences(then, settings_of(part, now))]:
                notes.append(
                    f"Warning: {first_few(changed)} changed after the freeze, and has no effect on "
                    f"{self.folder / part}. Delete that to learn it with the new settings."
                )
        return notes


def copy_frozen(frozen: Path, output: Path) -> None:
    """A job in place of the one that would learn it. A round inside has a job of its own."""
    copy_folder(frozen, output, "round[0-9]*")


def settings_of(part: str, config: dict[str, Any]) -> dict[str, Any]:
    """Those that a part is learned with, by their dotted keys."""
    return {key: reduce(dict.__getitem__, key.split("."), config) for key in LEARNED_WITH[part]}
