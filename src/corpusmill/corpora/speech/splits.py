"""Giving each utterance its split.

A hash of its speaker or its recording puts an utterance at a point between 0 and 1. `test` is the
bottom of that range and `dev` the top, so neither other data nor the other share can move it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.config.datasets import SplitSettings
from corpusmill.config.root import Config
from corpusmill.corpora.speech.parts import Listed
from corpusmill.corpora.speech.scan import SpeechScan
from corpusmill.corpora.speech.split_names import own_splits, split_named
from corpusmill.errors import UserError
from corpusmill.files import read_versioned
from corpusmill.hashing import stable_fraction
from corpusmill.records import SPLITS, Split
from corpusmill.wording import duration
from corpusmill.workflow.layout import Layout

FILE = "splits.json"
_VERSION = 1
_MIN_SPEAKERS = 5
_MIN_EXPECTED = 0.5  # A share that comes to fewer speakers or recordings rounds to none.
_SAMPLED = 200
_SHARE_STEPS = 10_000


@dataclass(frozen=True)
class Partition:
    """How `speech.split` was carried out. A build keeps it for the next."""

    asked: SplitSettings
    seed: int
    used: SplitSettings
    """With `by` decided, and with any share widened that would have been empty."""
    version: int = _VERSION


def kept_partition(output_dir: Path) -> tuple[Partition | None, bool]:
    """That of `freeze` or else of the last build, and whether it is frozen."""
    layout = Layout(output_dir)
    for path in (layout.frozen / FILE, layout.provenance / FILE):
        if path.exists():
            stored = read_versioned(path, "a record of splits", _VERSION)
            return TypeAdapter(Partition).validate_python(stored), path.parent == layout.frozen
    return None, False


def assign_splits(
    config: Config, scans: dict[str, SpeechScan], kept: Partition | None, is_frozen: bool
) -> tuple[Partition | None, list[str]]:
    """Set each utterance's `split`. Returns the partition, if any, and what to tell the user."""
    asked, corpora = config.speech.split, config.speech.corpora
    for name, scan in scans.items():
        if split := corpora[name].split:
            for utterance in scan.listed:
                utterance.split = split
    open_scans = {name: scan for name, scan in scans.items() if not corpora[name].split}
    notes = [
        note for name, scan in open_scans.items() if (note := _leak(name, corpora[name], scan))
    ]
    partition = kept if is_frozen else None
    if partition or asked.dev or asked.test:
        pool = [u for scan in open_scans.values() for u in scan.listed if u.split == "train"]
        partition = partition or _partition(asked, config.seed, pool, kept, notes)
        points = _points(pool, partition.used.by, partition.seed)
        for utterance, point in zip(pool, points, strict=True):
            utterance.split = _split_at(point, partition.used)
        if not is_frozen:
            _require_every_split(partition.used, {utterance.split for utterance in pool})
    return partition, _described(scans.values(), partition) + notes


def _described(scans: Iterable[SpeechScan], partition: Partition | None) -> list[str]:
    """A line, unless everything is `train`."""
    utterances = [utterance for scan in scans for utterance in scan.listed]
    sizes = Counter(utterance.split for utterance in utterances)
    if sizes.keys() <= {"train"}:
        return []
    seconds = dict.fromkeys(SPLITS, 0.0)
    for utterance in utterances:
        seconds[utterance.split] += utterance.seconds
    parts = (f"{s} {sizes[s]:,} ({duration(seconds[s])})" for s in SPLITS if sizes[s])
    how = f", carved by {partition.used.by}" if partition else ""
    return [f"Utterances in each split{how}: {', '.join(parts)}"]


def _leak(name: str, corpus: SpeechCorpus, scan: SpeechScan) -> str | None:
    """A warning, if a corpus with no `split` looks as if it held `dev` or `test`."""
    sample = [*map(scan.load, scan.listed[:: 1 + len(scan.listed) // _SAMPLED])]
    if any(utterance.split != "train" for utterance in sample):
        return None
    if (named := split_named(name)) in ("dev", "test"):
        return (
            f"Warning: corpus {name!r} has no `split`, so it is trained on. If it is held out, "
            f"give it `split: {named}`."
        )
    below = {u.clip.path.removeprefix(str(corpus.path)).rpartition("/")[0] for u in sample}
    found = {split_named(folder) for path in below for folder in path.split("/")} - {None}
    is_validated = sample[0].source.rpartition(":")[0].endswith("/validated.tsv")
    if len(found) > 1 or (is_validated and corpus.path.is_dir() and own_splits(corpus.path)):
        return (
            f"Warning: corpus {name!r} has splits of its own, and is read as one, so its test data "
            "may be trained on. `corpusmill init` lists each split as a corpus."
        )
    return None


def _partition(
    asked: SplitSettings, seed: int, pool: list[Listed], earlier: Partition | None, notes: list[str]
) -> Partition:
    """What the data decides is decided once, because more data might decide otherwise."""
    if not pool:
        raise UserError(
            "speech.split has nothing to divide, because every corpus has its own `split`. "
            "Remove that key from the corpus to carve from, or remove speech.split."
        )
    fresh = Partition(asked, seed, _settled(asked, seed, pool))
    if not earlier or (earlier.asked, earlier.seed) != (asked, seed) or earlier == fresh:
        return fresh
    used = earlier.used
    notes.append(
        "Warning: the splits are carved as in the last build, so that nothing moves between them. "
        "A build in a new folder would carve them otherwise, unless you set speech.split to "
        f"{{dev: {used.dev:g}, test: {used.test:g}, by: {used.by}}}."
    )
    return earlier


def _settled(asked: SplitSettings, seed: int, pool: list[Listed]) -> SplitSettings:
    speakers = len({utterance.speaker for utterance in pool})
    smallest = min(filter(None, (asked.dev, asked.test)))
    are_many = speakers >= max(_MIN_SPEAKERS, _MIN_EXPECTED / smallest)
    by = asked.by or ("speaker" if are_many else "recording")
    points = set(_points(pool, by, seed))

    def widened(share: float, nearest: float) -> float:
        if nearest < share or share * len(points) < _MIN_EXPECTED:
            return share
        return (math.floor(nearest * _SHARE_STEPS) + 1) / _SHARE_STEPS

    dev, test = widened(asked.dev, 1 - max(points)), widened(asked.test, min(points))
    return asked.model_copy(
        update={"by": by} | ({"dev": dev, "test": test} if dev + test < 1 else {})
    )


def _points(pool: list[Listed], by: str | None, seed: int) -> Iterator[float]:
    keys = [u.speaker for u in pool] if by == "speaker" else [u.recording for u in pool]
    points = {key: stable_fraction("split", seed, key) for key in set(keys)}
    return map(points.__getitem__, keys)


def _split_at(point: float, shares: SplitSettings) -> Split:
    if point < shares.test:
        return "test"
    return "dev" if 1 - point < shares.dev else "train"


def _require_every_split(used: SplitSettings, filled: set[Split]) -> None:
    other = ", set `by: recording`" if used.by == "speaker" else ""
    for split, share in (("dev", used.dev), ("test", used.test)):
        if share and split not in filled:
            raise UserError(
                f"speech.split.{split}: no {used.by} falls in this share, so `{split}` would be "
                f"empty. Raise the share{other}, or give a corpus of its own `split: {split}`."
            )
    if "train" not in filled:
        raise UserError(
            f"speech.split: every {used.by} falls in `dev` or `test`, so `train` would be empty. "
            f"Lower the shares{other}, or add recordings."
        )
