"""Finding the utterance that each decision is about, by its id and its audio, or else by time."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from corpusmill.config.root import Config
from corpusmill.corpora.decisions.moving import moved
from corpusmill.corpora.speech.division import Division, ShardedCorpus
from corpusmill.errors import UserError
from corpusmill.formats.decision_file import read_decisions
from corpusmill.formats.decisions import FILE, Decided, Decision, audio_mark, recording_mark
from corpusmill.formats.rejections import DROPPED
from corpusmill.formats.transcripts import read_transcripts
from corpusmill.records import Utterance
from corpusmill.wording import count
from corpusmill.workflow.planning.cache import ScanCache

_Named = dict[str, list[Utterance]]


@dataclass(frozen=True)
class Paired:
    total: int
    by_utterance: dict[str, list[Decision]] = field(default_factory=dict)
    """Oldest first. The job that resolves its transcript applies them."""
    others: Decided = field(default_factory=Decided)
    """What came of those that no job gets."""


def divide_and_pair(
    config: Config, cache: ScanCache, hash_audio: bool = True
) -> tuple[Division, dict[str, Paired]]:
    """The speech corpora, and each one's decisions. The division's notes name any other corpus."""
    decisions = read_decisions(config.output_dir)
    ids = {
        name: {d.id for d in decisions if d.audio or d.corpus == name}
        | {d.id for d in decisions if d.corpus not in config.speech.corpora}
        | {d.in_recording for d in decisions if d.in_recording}
        for name in config.speech.corpora
    }
    division = Division(config, cache, ids, hash_audio)
    named = {name: _by_name(corpus.decided) for name, corpus in division.corpora.items()}
    found = defaultdict(list)
    for decision in decisions:
        for name in corpora_of(decision, named, lambda corpus, name: named[corpus][name]):
            found[name].append(decision)
    for name in sorted(found.keys() - named.keys()):
        _refuse_if_renamed(config.output_dir, found[name], named, decisions)
        division.notes.append(
            f"{FILE} has {count(len(found[name]), 'decision')} for the corpus {name!r}, "
            "which this config lacks."
        )
    return division, {n: _paired(found[n], one, named[n]) for n, one in division.corpora.items()}


def corpora_of(
    decision: Decision, corpora: Iterable[str], named: Callable[[str, str], list[Utterance]]
) -> list[str]:
    """The one that it names, unless its id and its audio, or its recording, are only in others."""
    homes = [
        name
        for name in corpora
        if any(decision.audio == audio_mark(u.clip) for u in named(name, decision.id))
        or (decision.recording and named(name, decision.recording))
    ]
    return homes if homes and decision.corpus not in homes else [decision.corpus]


def _by_name(utterances: list[Utterance]) -> _Named:
    named = defaultdict(list)
    for utterance in utterances:
        for name in {*utterance.names, recording_mark(utterance.clip)}:
            named[name].append(utterance)
    return named


def _refuse_if_renamed(
    output_dir: Path, strays: list[Decision], named: dict[str, _Named], decisions: list[Decision]
) -> None:
    """Only its old corpus's outputs say what a line with no `audio` is about, and they may go."""
    files = (output_dir / "speech" / strays[0].corpus).glob("shards/*/transcripts.jsonl")
    heard = functools.cache(lambda: {one.audio for file in files for one in read_transcripts(file)})
    settled = {(one.corpus, one.id) for one in decisions}
    for one, name in product((one for one in strays if not one.audio), named):
        namesakes = [] if (name, one.id) in settled else named[name][one.id]
        if any(audio_mark(u.clip) in heard() for u in namesakes):
            raise UserError(
                f"{output_dir / FILE}:{one.line}: this line is for the corpus {one.corpus!r}, and "
                f"its recording is now in the corpus {name!r}. Put that name in its lines, or in "
                "copies of them if another config still has the old name."
            )


def _paired(decisions: list[Decision], corpus: ShardedCorpus, named: _Named) -> Paired:
    """A record with unusable audio can only be dropped, which changes its rejection's reason."""
    paired = Paired(len(decisions))
    rejected = {row.id: n for n, row in enumerate(corpus.rejections if decisions else ())}
    for decision in decisions:
        try:
            for utterance, part in places_of(decision, named.__getitem__):
                paired.by_utterance.setdefault(utterance.id, []).append(part)
        except UserError as error:
            if decision.drops_by_id and not named[decision.id] and decision.id in rejected:
                number = rejected[decision.id]
                corpus.rejections[number] = replace(corpus.rejections[number], reason=DROPPED)
                paired.others.applied["drop"] += 1
            else:
                paired.others.refuse(decision, str(error))
    return paired


def places_of(
    decision: Decision, named: Callable[[str], list[Utterance]]
) -> list[tuple[Utterance, Decision]]:
    """What it is about, each with the decision as it applies there. Raises `UserError` if none.

    `named` gives a corpus's utterances that have an id or a `recording_mark`.
    """
    try:
        return [(_utterance_of(decision, named(decision.id)), decision)]
    except UserError:
        recorded = named(decision.in_recording) if decision.in_recording else []
        if places := [*moved(decision, recorded)]:
            return [(u, replace(one, continues=n > 0)) for n, (u, one) in enumerate(places)]
        if recorded and decision.recording and decision.span:
            raise UserError("that part of the recording has been transcribed since") from None
        raise


def _utterance_of(decision: Decision, namesakes: list[Utterance]) -> Utterance:
    if not namesakes:
        raise UserError("the corpus has no such record")
    same = [u for u in namesakes if decision.audio in ("", audio_mark(u.clip))]
    if not same:
        raise UserError("the audio has changed")
    exact = [utterance for utterance in same if utterance.names[1] == decision.id]
    if len(same) > 1 and not exact:
        raise UserError(f"several records have this id, such as {same[0].names[1]}")
    return (exact or same)[0]
