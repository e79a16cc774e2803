"""Finding the splits that a corpus comes with, by the names of its files and folders."""

from functools import lru_cache
from pathlib import Path

import regex

from corpusmill.config.root import corpus_name
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.readers import reader_of
from corpusmill.records import SPLITS, Split

_SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_MAX_DEPTH = 3
_MAX_FOLDERS = 20  # A folder with more holds speakers, and not splits.


@lru_cache  # Every row of a manifest may ask.
def split_named(name: str) -> Split | None:
    """The split that a name such as `dev-clean` or `cuts_train.jsonl` says, if it says one."""
    said = {_SPLIT_WORDS.get(word) for word in regex.findall(r"\p{L}+", name.lower())} - {None}
    return said.pop() if len(said) == 1 else None


def held_out_by_name(name: str, path: Path | None = None, must_open: bool = False) -> Split | None:
    """The split, if it is `dev` or `test`, that a corpus's name or else its path says.

    A folder's name counts only if it opens with the word, as `test-clean` does.
    """
    split = split_named(regex.split(r"\P{L}", name)[0] if must_open else name)
    if path and not split:
        return held_out_by_name(path.name, must_open=path.is_dir())
    return None if split == "train" else split


def split_to_learn_from(path: Path) -> Split | None:
    """`train`, if the name would hold out a corpus that a user has pointed at to learn from."""
    return "train" if held_out_by_name(corpus_name(path), path) else None


def implied_split(root: Path, source: str, audio: str) -> Split | None:
    """That which a record's manifest or folders are named after, below its corpus's own."""
    file, _, line = source.rpartition(":")
    listed_in = file if line.isdecimal() else source.rpartition("/")[0]
    return _below(root, listed_in) or _below(root, audio.rpartition("/")[0])


def are_splits(implied: set[Split | None], others_train: bool = False) -> bool:
    """Whether the names in a corpus mean splits. A lone `Dev` or `Val` is a speaker."""
    is_all_held_out = others_train and "test" in implied and None not in implied
    return is_all_held_out or ("train" in implied and bool(implied & {"dev", "test"}))


@lru_cache
def _below(root: Path, path: str) -> Split | None:
    top = root if root.is_dir() else root.parent
    names = path.removeprefix(f"{top}/").split("/") if path.startswith(f"{top}/") else []
    return None if path == str(root) else next(filter(None, map(split_named, names)), None)


def own_splits(folder: Path, depth: int = _MAX_DEPTH) -> list[tuple[Path, str, Split]]:
    """The path, format and split of each part, if a corpus is `train` and some held-out ones.

    They may lie a few folders down, as in `cv-corpus/rw/` or `data/`, if nothing lies beside them.
    """
    entries = sorted(folder.glob("[!.]*")) if folder.is_dir() else []
    folders = [entry for entry in entries if entry.is_dir()]
    if len(folders) > _MAX_FOLDERS or reader_of("folder").is_layout([e.name for e in entries]):
        return []
    named = [(entry, split) for entry in entries if (split := split_named(entry.name))]
    parts = [(path, format, split) for path, split in named if (format := detect_format(path))]
    others = [path for path in folders if not split_named(path.name) and _holds_corpus(path)]
    if not parts and len(others) == 1 and depth:
        return own_splits(others[0], depth - 1)
    splits = {split for _, _, split in parts}
    # The reader of Parquet tells the splits itself, since each may be hundreds of files.
    if others or "train" not in splits or len(splits) < 2 or parts[0][1] == "parquet":
        return []
    return sorted(_without_halves(parts), key=lambda part: SPLITS.index(part[2]))


def _holds_corpus(folder: Path) -> bool:
    named = (entry for entry in folder.glob("[!.]*") if split_named(entry.name))
    return any(map(detect_format, (folder, *named)))


def _without_halves(parts: list[tuple[Path, str, Split]]) -> list[tuple[Path, str, Split]]:
    """Lhotse lists one part up to three times: as cuts, as supervisions and as recordings."""
    for kind in ("cuts", "supervisions"):
        if whole := [part for part in parts if part[1] == "lhotse" and kind in part[0].name]:
            return whole + [part for part in parts if part[1] != "lhotse"]
    return parts
