"""Finding the files that a manifest names."""

# ruff: noqa: PTH111, PTH118 - pathlib raises errors for names that the system refuses

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Final

from corpusmill.workflow.planning import reads

_ACCENT_FORMS: Final = ("NFC", "NFD")


class Finder:
    """Looks beside the manifest, in the given subfolders, and then in each folder above it."""

    def __init__(self, folder: Path, subfolders: Sequence[str] = ()) -> None:
        self.folder = folder
        self._bases = [
            *map(str, (folder, *(folder / name for name in subfolders), *folder.parents))
        ]
        self._places: dict[str, list[str]] = {}

    def find(self, written: str, suffixes: Sequence[str] = ("",)) -> str:
        """An absolute path. If there is no such file, it is the first place that was tried."""
        if "\0" in written:
            return f"{self.folder}/{written}"
        if path := self._existing(written, suffixes):
            return path
        # Windows writes other slashes, and macOS other accents.
        respelled = (unicodedata.normalize(form, written) for form in _ACCENT_FORMS)
        found = (self._existing(name.replace("\\", "/"), suffixes) for name in respelled)
        folder, slash, name = written.rpartition("/")
        return next(filter(None, found), f"{self._places[folder + slash][0]}/{name}")

    def _existing(self, written: str, suffixes: Sequence[str]) -> str | None:
        folder, slash, name = written.rpartition("/")
        if (places := self._places.get(folder + slash)) is None:
            places = self._places[folder + slash] = self._places_for(folder + slash)
        for place in places:
            for suffix in suffixes:
                if reads.exists(path := f"{place}/{name}{suffix}"):
                    return path
        return None

    def _places_for(self, written: str) -> list[str]:
        folder = os.path.expanduser(written)
        tried = [
            *dict.fromkeys(os.path.join(base, folder).rstrip("/") or "/." for base in self._bases)
        ]
        found = list(filter(reads.is_folder, tried)) or self._after_moving(PurePath(folder).parts)
        return list(dict.fromkeys(map(os.path.realpath, found or tried[:1])))

    def _after_moving(self, parts: tuple[str, ...]) -> list[str]:
        """A corpus that was moved still has its own folder's name in its manifest's paths."""
        return [
            str(home.joinpath(*parts[index + 1 :]))
            for home in (self.folder, self.folder.parent)
            for index, part in enumerate(parts)
            if part == home.name and reads.is_folder(home.joinpath(*parts[index + 1 :]))
        ]
