"""Giving each utterance its split: the one that its corpus says, or else a carved one.

A hash of its speaker or its recording puts an utterance at a point between 0 and 1. `test` is the
bottom of that range and `dev` the top, so neither other data nor the other share can move it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.config.root import Config
from corpusmill.config.speech.datasets import SplitSettings
from corpusmill.corpora.speech.parts import Listed
from corpusmill.corpora.speech.split_names import are_splits, held_out_by_name
from corpusmill.errors import UserError
from corpusmill.files import read_versioned
from corpusmill.hashing import stable_fraction
from corpusmill.records import SPLITS, UNIDENTIFIED, Split
from corpusmill.wording import duration, percent
from corpusmill.workflow.layout import Layout

FILE = "splits.json"
_VERSION = 2
_MIN_SPEAKERS = 5
_MIN_EXPECTED = 0.5  # A share that comes to fewer speakers or recordings rounds to none.
_NEAR, _FAR = 0.2, 0.5  # From a share, as parts of it.
_HELD_OUT: tuple[Split, ...] = ("test", "dev")


@dataclass(frozen=True)
class Partition:
    """How `speech.split` was carried out. A build keeps it for the next."""

    asked: SplitSettings
    seed: int
    used: SplitSettings
    """With `by` decided. Version 1 also widened a share that would have been empty."""
    exceptions: dict[str, Split] = field(default_factory=dict)
    """The speakers or recordings that their hash does not place, so that the shares are met."""
    version: int = _VERSION

    def point(self, key: str) -> float:
        return stable_fraction("split", self.seed, key)

    def split_of(self, key: str) -> Split:
        if key in self.exceptions:
            return self.exceptions[key]
        if (point := self.point(key)) < self.used.test:
            return "test"
        return "dev" if 1 - point < self.used.dev else "train"


def kept_partition(output_dir: Path) -> tuple[Partition | None, bool]:
    """That of `freeze` or else of the last build, and whether it is frozen."""
    layout = Layout(output_dir)
    for path in (layout.frozen / FILE, layout.provenance / FILE):
        if path.exists():
            stored = read_versioned(path, "a record of splits", _VERSION)
            return TypeAdapter(Partition).validate_python(stored), path.parent == layout.frozen
    return None, False


def assign_splits(
    config: Config, corpora: dict[str, list[Listed]], kept: Partition | None, is_frozen: bool
) -> tuple[Partition | None, list[str]]:
    """Set each utterance's `split`. Returns the partition, if any, and what to tell the user."""
    notes, asked = list[str](), config.speech.split
    whole = _whole_splits(config, corpora, notes)
    free = [u for name in corpora if name not in whole for u in corpora[name] if u.split == "train"]
    named = {u.recording for u in free if u.speaker != UNIDENTIFIED}
    unsure = [u for u in free if u.speaker == UNIDENTIFIED and u.recording in named]
    free = [u for u in free if u.speaker != UNIDENTIFIED or u.recording not in named]
    pool = [u for u in free if not u.is_recognised]  # The rest follow their speakers, or stay.
    partition = kept if is_frozen else None
    if not partition and (asked.dev or asked.test):
        partition = _partition(asked, config.seed, pool, kept, notes)
    if partition:
        key_of = attrgetter(partition.used.by or "")
        splits = {key: partition.split_of(key) for key in set(map(key_of, pool))}
        for utterance in free:
            utterance.split = splits.get(key_of(utterance), "train")
        _follow_recordings(unsure, free)
        if not is_frozen:
            _require_every_split(partition.used, {utterance.split for utterance in free})
        notes += _missed_shares(partition, pool)
    return partition, _described([u for own in corpora.values() for u in own], partition) + notes


def _follow_recordings(unsure: list[Listed], others: list[Listed]) -> None:
    """An unidentified speaker may be any of the recording's, and so one who is held out."""
    held_out = {u.recording: s for s in reversed(_HELD_OUT) for u in others if u.split == s}
    for utterance in unsure:
        utterance.split = held_out.get(utterance.recording, "train")


def _whole_splits(config: Config, corpora: dict[str, list[Listed]], notes: list[str]) -> set[str]:
    """Obey each corpus's `split`, or else its records' own, or else its name.

    Returns those that are of one split.
    """
    settings = config.speech.corpora
    whole = {name: split for name in corpora if (split := settings[name].split)}
    for name in (name for name in corpora if name not in whole):
        if are_splits({u.implied for u in corpora[name]}, others_train=len(corpora) > 1):
            for utterance in (u for u in corpora[name] if u.implied and u.split == "train"):
                utterance.split = utterance.implied or "train"
    plain = [n for n in corpora if n not in whole and all(u.split == "train" for u in corpora[n])]
    named = {
        name: split for name in plain if (split := held_out_by_name(name, settings[name].path))
    }
    if all((whole | named).get(name, "train") != "train" for name in corpora):
        if clear := [name for name in named if held_out_by_name(name, must_open=True)]:
            raise UserError(
                f"Corpus {clear[0]!r} is named like held-out data, and there is no other to train "
                f"on. Give it `split: train` to learn from it, or else `split: {named[clear[0]]}`."
            )
        named = {}
    notes += (
        f"Corpus {name!r} is held out as `{split}`, by its name. Its `split` can say otherwise."
        for name, split in named.items()
    )
    for name, split in (whole | named).items():
        for utterance in corpora[name]:
            utterance.split = split
    return {*whole, *named}


def _described(utterances: list[Listed], partition: Partition | None) -> list[str]:
    """A line, unless everything is `train`."""
    utterances = [u for u in utterances if u.split == "train" or not u.is_recognised]
    utterances = [u for u in utterances if not u.is_gap]
    sizes = Counter(utterance.split for utterance in utterances)
    if sizes.keys() <= {"train"}:
        return []
    seconds = _seconds_by("split", utterances)
    parts = (f"{s} {sizes[s]:,} ({duration(seconds[s])})" for s in SPLITS if sizes[s])
    how = f", carved by {partition.used.by}" if partition else ""
    return [f"Utterances in each split{how}: {', '.join(parts)}"]


def _partition(
    asked: SplitSettings, seed: int, pool: list[Listed], earlier: Partition | None, notes: list[str]
) -> Partition:
    """What the data decides is decided once, because more data might decide otherwise."""
    if not pool:
        raise UserError(
            "speech.split has nothing to divide, because every corpus has its own `split` or "
            "only recognised text, which is never held out. Remove that key from the corpus to "
            "carve from, add people's transcripts, or remove speech.split."
        )
    speakers, smallest = {u.speaker for u in pool}, min(filter(None, (asked.dev, asked.test)))
    are_many = len(speakers) >= max(_MIN_SPEAKERS, _MIN_EXPECTED / smallest)
    by = asked.by or ("speaker" if are_many else "recording")
    fresh, seconds = (
        Partition(asked, seed, asked.model_copy(update={"by": by})),
        _seconds_by(by, pool),
    )
    if not earlier or (earlier.asked, earlier.seed) != (asked, seed):
        is_alike = earlier and (earlier.used.by, earlier.seed) == (by, seed)
        return _meeting_shares(fresh, seconds, earlier if is_alike else None)
    fresh = _meeting_shares(fresh, seconds, None)
    if earlier.used.by != by or any(earlier.split_of(k) != fresh.split_of(k) for k in seconds):
        notes.append(
            "The splits are carved as in the last build, so that nothing moves between them. "
            "A build in a new folder would carve them otherwise, unless it is given this one's "
            "frozen/, which `corpusmill freeze` writes."
        )
    return earlier


def _meeting_shares(
    partition: Partition, seconds: dict[str, float], earlier: Partition | None
) -> Partition:
    """With the exceptions that its shares need. A share that was so `earlier` keeps its members."""
    by_hash = {key: partition.split_of(key) for key in sorted(seconds, key=partition.point)}
    chosen: dict[str, Split] = {}
    kept = [
        s for s in _HELD_OUT if earlier and getattr(earlier.asked, s) == getattr(partition.asked, s)
    ]
    for split in kept:
        chosen |= {key: split for key in by_hash if earlier and earlier.split_of(key) == split}
    for split in (split for split in _HELD_OUT if split not in kept):
        free = [key for key in by_hash if key not in chosen][:: 1 if split == "test" else -1]
        own, share = [key for key in free if by_hash[key] == split], getattr(partition.used, split)
        wanted_s = share * sum(seconds.values())
        is_off = abs(sum(seconds[key] for key in own) - wanted_s) > _NEAR * wanted_s
        can_be_met = share * len(seconds) >= _MIN_EXPECTED
        chosen |= dict.fromkeys(
            _filled(free, seconds, wanted_s) if is_off and can_be_met else own, split
        )
    final = {key: chosen.get(key, "train") for key in by_hash}
    return replace(partition, exceptions={k: s for k, s in final.items() if s != by_hash[k]})


def _filled(keys: list[str], seconds: dict[str, float], wanted_s: float) -> list[str]:
    """The first that fit, and then the shortest other one, if that comes nearer."""
    taken, taken_s, rest = [], 0.0, []
    for key in keys:
        if taken_s < wanted_s and taken_s + seconds[key] <= (1 + _NEAR) * wanted_s:
            taken.append(key)
            taken_s += seconds[key]
        else:
            rest.append(key)
    shortest = sorted(rest, key=seconds.__getitem__)[:1]
    return taken + [key for key in shortest if not taken or taken_s + seconds[key] / 2 < wanted_s]


def _missed_shares(partition: Partition, pool: list[Listed]) -> Iterator[str]:
    seconds, by = _seconds_by("split", pool), partition.used.by
    for split in _HELD_OUT:
        asked, got = getattr(partition.asked, split), seconds[split] / (sum(seconds.values()) or 1)
        if abs(got - asked) > _FAR * asked:
            yield (
                f"Warning: speech.split.{split} is {asked:g}, and `{split}` has {percent(got)} of "
                f"the audio, because each {by} stays whole, and in the split that it first got."
                + " `by: recording` can come closer."
                * (by == "speaker")
            )


def _seconds_by(attribute: str, utterances: list[Listed]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for utterance in utterances:
        seconds[getattr(utterance, attribute)] += utterance.seconds
    return seconds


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
