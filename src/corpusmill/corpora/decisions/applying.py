"""Applying a person's decisions to a speech corpus as it is scanned."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from corpusmill.corpora.decisions.revision import Revision
from corpusmill.corpora.matching import voices_after_edit
from corpusmill.corpora.speech.clips import ClipMaker
from corpusmill.corpora.speech.entries import Entry, Source
from corpusmill.errors import UserError
from corpusmill.formats.decisions import FILE, Decision, audio_mark, read_decisions
from corpusmill.formats.rejections import DROPPED, RecordError
from corpusmill.records import Rejection, Utterance, Verdict, Verdicts
from corpusmill.wording import count, first_few


@dataclass(frozen=True)
class Decided:
    """What came of a corpus's decisions."""

    applied: Counter[str] = field(default_factory=Counter)
    """The lines of each kind."""
    not_applied: list[str] = field(default_factory=list)
    """Each other line, with the cause."""

    @property
    def tally(self) -> str:
        parts = [f"{number:,} to {kind}" for kind, number in sorted(self.applied.items())]
        parts += [f"{len(self.not_applied):,} not applied"] * bool(self.not_applied)
        total = self.applied.total() + len(self.not_applied)
        return f"{count(total, 'decision')} ({', '.join(parts)})"

    @property
    def warning(self) -> str:
        return f"Not applied, in {FILE}: {first_few(self.not_applied, separator='; ')}."


def decisions_by_corpus(output_dir: Path) -> defaultdict[str, list[Decision]]:
    found = defaultdict(list)
    for decision in read_decisions(output_dir):
        found[decision.corpus].append(decision)
    return found


def strays(decisions: dict[str, list[Decision]], corpora: Collection[str]) -> list[str]:
    """A warning for each corpus that has decisions, but is not in the config."""
    return [
        f"Warning: {FILE} has {count(len(lines), 'decision')} for the corpus {name!r}, "
        "which this config lacks. If you renamed it, rename it there too."
        for name, lines in decisions.items()
        if name not in corpora
    ]


def untranscribed(source: Source, rejection: Rejection) -> Entry | None:
    """The entry that a folder's recording would be, if it had an empty transcript."""
    root, audio = source.corpus.path, rejection.source
    if rejection.reason != "missing_transcript" or source.corpus.format != "folder":
        return None
    folders = Path(audio).relative_to(root).parts[:-1]
    long_id = "/".join([*folders, rejection.id])
    return Entry(rejection.id, audio, "/".join(folders), "", audio, long_id=long_id)


class Review:
    """Retypes entries before they are checked. It drops them only after all have their ids,
    so that dropping one does not rename its namesake.
    """

    def __init__(self, source: Source, decisions: Sequence[Decision]) -> None:
        self._source, self._decisions = source, decisions
        self.decided = Decided() if decisions else None
        self.drops: list[Rejection] = []
        self._dropped: set[int] = set()
        self._verdicts: dict[tuple[str, str], list[Verdict]] = {}

    def retyped(
        self, entries: list[Entry], rejections: list[Rejection]
    ) -> tuple[list[Entry], list[Rejection]]:
        """A recording that was rejected for having no transcript becomes an entry if it has one."""
        if not self.decided:
            return entries, rejections
        lacking = {row: entry for row in rejections if (entry := untranscribed(self._source, row))}
        everything = [*entries, *lacking.values()]
        revisions = self._revise(everything, self.decided)
        for number, revision in revisions.items():
            everything[number] = self._revised(everything[number], revision)
        rescued = {
            row: everything[n] for n, row in enumerate(lacking, len(entries)) if n in revisions
        }
        others = [row for row in rejections if row not in rescued]
        return [*everything[: len(entries)], *rescued.values()], others

    def undropped(self, entries: list[Entry]) -> list[Entry]:
        return [e for e in entries if id(e) not in self._dropped] if self._dropped else entries

    def verdicts(self, utterances: Collection[Utterance]) -> Verdicts:
        """By utterance, the words that were kept, and those dropped from a long recording."""
        keys = (((u.source, u.source_id), u.id) for u in (utterances if self._verdicts else ()))
        return {id: self._verdicts[key] for key, id in keys if key in self._verdicts}

    def _revise(self, entries: list[Entry], decided: Decided) -> dict[int, Revision]:
        """By the entry's number. A decision is for the entry that has both its id and its audio."""
        named: dict[str, dict[int, str]] = {decision.id: {} for decision in self._decisions}
        chosen = {n: e for n, e in enumerate(entries) if not named.keys().isdisjoint(names_of(e))}
        clips = ClipMaker(self._source, [*chosen.values()], hash_audio=True)
        for number, entry in chosen.items():
            for name in named.keys() & names_of(entry):
                named[name][number] = _mark_of(entry, clips)
        revisions: dict[int, Revision] = {}
        for decision in self._decisions:
            try:
                number = _entry_of(decision, named[decision.id], entries)
                revision = revisions.get(number) or Revision(entries[number].text)
                if not revision.apply(decision):
                    raise UserError("the transcript has changed")
            except UserError as error:
                decided.not_applied.append(f"line {decision.line}, {decision.id}: {error}")
            else:
                revisions[number] = revision
                decided.applied[decision.decision] += 1
        return revisions

    def _revised(self, entry: Entry, revision: Revision) -> Entry:
        if revision.is_retyped:
            voices = voices_after_edit(entry.voices, entry.text, revision.text)
            entry = replace(entry, text=revision.text_in_lines, voices=voices)
        if revision.dropped_as is not None:
            self._dropped.add(id(entry))
            self.drops.append(Rejection(revision.dropped_as, entry.source, DROPPED, revision.text))
        elif verdicts := revision.verdicts:
            self._verdicts |= {(entry.source, name): verdicts for name in names_of(entry)}
        return entry


def names_of(entry: Entry) -> tuple[str, str]:
    """Which of them is its source id depends on whether it has a namesake."""
    return entry.id, entry.long_id or entry.id


def _mark_of(entry: Entry, clips: ClipMaker) -> str:
    try:
        return audio_mark(clips.clip(entry.id, entry))
    except RecordError:
        return ""


def _entry_of(decision: Decision, marks: dict[int, str], entries: list[Entry]) -> int:
    """`marks` has the audio of each entry that goes by the decision's id."""
    if not marks:
        raise UserError("the corpus has no such record")
    heard = [number for number, mark in marks.items() if decision.audio in ("", mark)]
    if not heard:
        raise UserError("the audio has changed")
    exact = [number for number in heard if names_of(entries[number])[1] == decision.id]
    if len(heard) > 1 and not exact:
        raise UserError(f"several records have this id, such as {names_of(entries[heard[0]])[1]}")
    return (exact or heard)[0]
