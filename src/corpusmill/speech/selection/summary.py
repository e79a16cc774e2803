"""The account of a training set: each split's size, what was left out, and what splits share."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.rejections import SKIPPED_FILE, check_rejected_share, read_rejections
from corpusmill.formats.spreadsheets import write_table
from corpusmill.normalize import caseless, tokens
from corpusmill.records import SPLITS, Rejection, Split
from corpusmill.speech.segments.pieces import JOINER, Piece
from corpusmill.speech.selection.select import SETTING_OF, Selection
from corpusmill.wording import count, duration, first_few
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

VERSION = 1
SHARED_NOUNS = {"speakers": "speaker", "audio": "audio file", "sentences": "sentence"}
_MOST_NAMED = 10


@dataclass(frozen=True)
class PlannedCorpus:
    scanned: list[Rejection]
    held_out: dict[str, Split]
    is_transcribed: bool


@dataclass(frozen=True, slots=True)
class _LeftOut:
    corpus: str
    split: str
    """Empty for audio with no transcripts, and for a record that never became an utterance."""
    rejection: Rejection


@dataclass
class _Size:
    examples: int = 0
    seconds: float = 0.0
    words: int = 0
    suspects: list[str] = field(default_factory=list)
    speakers: set[str] = field(default_factory=set)

    def add(self, piece: Piece) -> None:
        self.examples += 1
        self.seconds += piece.duration_s
        self.words += len(piece.normalized.split())
        self.suspects += [piece.prefix + piece.id] * piece.suspect
        self.speakers.add(piece.speaker)

    def figures(self) -> dict[str, float]:
        counts = {"examples": self.examples, "speakers": len(self.speakers), "words": self.words}
        return counts | {"suspect": len(self.suspects), "hours": round(self.seconds / 3600, 6)}


def summarise_datasets(
    selection: Selection,
    corpora: dict[str, PlannedCorpus],
    splits: list[Split],
    max_rejected_share: float,
    pieces: list[Path],
    summary_out: Path,
    left_out_out: Path,
) -> Outcome:
    """Stop the build if any of `splits` is empty. A shard lies in the folder of its corpus."""
    sizes: dict[str, _Size] = {split: _Size() for split in splits}
    untranscribed: dict[str, _Size] = defaultdict(_Size)
    left_out: list[_LeftOut] = []
    for name, corpus in corpora.items():
        shards, kept = [folder for folder in pieces if folder.parents[2].name == name], 0
        lost = [row for folder in shards for row in read_rejections(folder / "rejected.tsv")]
        for one in selection.judged(shards):
            if isinstance(one, Rejection):
                lost.append(one)
            else:
                (sizes[one.split] if one.split else untranscribed[name]).add(one)
                kept += 1
        rows = list(_left_out(name, corpus, lost))
        faults = [row.rejection for row in rows if row.rejection.reason not in SETTING_OF]
        check_rejected_share(name, faults, kept + len(rows) - len(faults), max_rejected_share)
        left_out += rows
    _check_sizes(sizes, left_out)
    _write_left_out(left_out_out, left_out)
    reasons = Counter(row.rejection.reason for row in left_out)
    overlaps = _overlaps(selection, pieces, splits)
    summary = {
        "version": VERSION,
        "splits": {split: size.figures() for split, size in sizes.items()},
        "untranscribed": {name: size.figures() for name, size in untranscribed.items()},
        "left_out": dict(reasons.most_common()),
        "overlaps": overlaps,
        "suspects": {split: sorted(size.suspects) for split, size in sizes.items()},
    }
    write_json(summary_out, summary)
    return Outcome(_tally([*sizes.items(), *untranscribed.items()], reasons, overlaps))


def _left_out(name: str, corpus: PlannedCorpus, rows: list[Rejection]) -> Iterator[_LeftOut]:
    yield from (_LeftOut(name, "", row) for row in corpus.scanned if row.reason != SKIPPED_FILE)
    for row in sorted(rows, key=lambda row: row.id):
        split = corpus.held_out.get(row.id.partition(JOINER)[0], "train")
        yield _LeftOut(name, split if corpus.is_transcribed else "", row)


def _write_left_out(path: Path, rows: list[_LeftOut]) -> None:
    cells = (
        (r.rejection.id, r.corpus, r.split, r.rejection.reason, r.rejection.detail) for r in rows
    )
    write_table(path, ("id", "corpus", "split", "reason", "detail"), cells)


def _check_sizes(sizes: dict[str, _Size], left_out: list[_LeftOut]) -> None:
    for split, size in sizes.items():
        if not size.examples:
            raise UserError(_why_empty(split, left_out))
    for split, size in sizes.items():
        if size.suspects:
            log.warning(
                "`%s` keeps %s whose transcript looks wrong: %s. datasets/summary.json names all.",
                *(split, count(len(size.suspects), "clip"), first_few(size.suspects)),
            )


def _why_empty(split: str, left_out: list[_LeftOut]) -> str:
    rows = [row.rejection for row in left_out if row.split == split]
    firsts = {row.reason: row for row in reversed(rows)}
    causes = "".join(
        f"\n  {SETTING_OF.get(reason, 'The corpus')} loses {number:,} as {reason}, such as "
        f"{firsts[reason].id}: {firsts[reason].detail}"
        for reason, number in Counter(row.reason for row in rows).most_common()
    )
    return (
        f"Nothing is left in the split `{split}`.{causes}\n"
        "Loosen a setting, or give the split more with speech.split or a corpus's `split`."
    )


def _overlaps(
    selection: Selection, shards: list[Path], splits: list[Split]
) -> list[dict[str, Any]]:
    """For each pair of splits. Only the held-out ones, which are small, are kept in memory."""
    if len(splits) < 2:
        return []
    seen: dict[tuple[str | None, str], dict[str, str]] = defaultdict(dict)
    held_out = [split for split in splits if split != "train"]
    for piece in (p for one in held_out for p in replace(selection, split=one).read(shards)):
        for kind, key, name in _traits(piece):
            seen[piece.split, kind].setdefault(key, name)
    for piece in replace(selection, split="train").read(shards):
        for kind, key, name in _traits(piece):
            if any(key in seen[split, kind] for split in held_out):
                seen["train", kind].setdefault(key, name)
    overlaps = []
    for one, other in combinations([split for split in SPLITS if split in splits], 2):
        shared = {
            kind: sorted(name for key, name in seen[other, kind].items() if key in seen[one, kind])
            for kind in SHARED_NOUNS
        }
        named = {kind: names[:_MOST_NAMED] for kind, names in shared.items()}
        counts = {kind: len(names) for kind, names in shared.items()}
        overlaps.append({"splits": [one, other], **counts, "such_as": named})
        if counted := [_such_as(kind, names) for kind, names in shared.items() if names]:
            log.warning(
                "The splits `%s` and `%s` share %s. Scores on the held-out split will be better "
                "than on new data.",
                *(one, other, "; ".join(counted)),
            )
    return overlaps


def _traits(piece: Piece) -> Iterator[tuple[str, str, str]]:
    """Each thing that it could share: its kind, what it is compared by, and its name."""
    yield "speakers", piece.speaker, piece.speaker
    yield "audio", piece.audio_digest, piece.utterance
    words = [token for token in tokens(caseless(piece.normalized)) if token[0].isalnum()]
    yield "sentences", " ".join(words) or piece.normalized, piece.normalized


def _such_as(kind: str, names: list[str]) -> str:
    shown = (repr(name if len(name) < 50 else f"{name[:50]}…") for name in names)
    return f"{count(len(names), SHARED_NOUNS[kind])} ({first_few(shown, 2)})"


def _tally(
    sizes: Iterable[tuple[str, _Size]], reasons: Counter[str], overlaps: list[dict[str, Any]]
) -> str:
    kept = ", ".join(f"{name} {size.examples:,} ({duration(size.seconds)})" for name, size in sizes)
    causes = ", ".join(f"{number:,} {reason}" for reason, number in reasons.most_common())
    tally = f"Datasets: {kept}; {reasons.total():,} left out"
    tally += f" ({causes}; see left_out.tsv)" if causes else ""
    if overlaps and not any(pair[kind] for pair in overlaps for kind in SHARED_NOUNS):
        tally += "; the splits share no speaker, audio file or sentence"
    return tally
