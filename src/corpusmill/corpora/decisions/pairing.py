"""Finding the utterance that each decision is about, by its id and its audio."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from corpusmill.config.root import Config
from corpusmill.corpora.speech.division import Division, ShardedCorpus
from corpusmill.errors import UserError
from corpusmill.formats.decisions import FILE, Decided, Decision, audio_mark, read_decisions
from corpusmill.formats.rejections import DROPPED
from corpusmill.records import Utterance
from corpusmill.wording import count
from corpusmill.workflow.planning.cache import ScanCache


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
    found: dict[str, list[Decision]] = {name: [] for name in config.speech.corpora}
    for decision in read_decisions(config.output_dir):
        found.setdefault(decision.corpus, []).append(decision)
    ids = {name: {decision.id for decision in own} for name, own in found.items()}
    division = Division(config, cache, ids, hash_audio)
    division.notes += (
        f"Warning: {FILE} has {count(len(lines), 'decision')} for the corpus {name!r}, "
        "which this config lacks. If you renamed it, rename it there too."
        for name, lines in found.items()
        if name not in config.speech.corpora
    )
    return division, {name: _paired(found[name], one) for name, one in division.corpora.items()}


def _paired(decisions: list[Decision], corpus: ShardedCorpus) -> Paired:
    """A record with unusable audio can only be dropped, which changes its rejection's reason."""
    named, paired = defaultdict(list), Paired(len(decisions))
    for utterance in corpus.decided:
        for name in set(utterance.names):
            named[name].append(utterance)
    rejected = {row.id: n for n, row in enumerate(corpus.rejections if decisions else ())}
    for decision in decisions:
        try:
            utterance = utterance_of(decision, named[decision.id])
            paired.by_utterance.setdefault(utterance.id, []).append(decision)
        except UserError as error:
            if decision.drops_by_id and not named[decision.id] and decision.id in rejected:
                number = rejected[decision.id]
                corpus.rejections[number] = replace(corpus.rejections[number], reason=DROPPED)
                paired.others.applied["drop"] += 1
            else:
                paired.others.refuse(decision, str(error))
    return paired


def utterance_of(decision: Decision, namesakes: list[Utterance]) -> Utterance:
    if not namesakes:
        raise UserError("the corpus has no such record")
    same = [u for u in namesakes if decision.audio in ("", audio_mark(u.clip))]
    if not same:
        raise UserError("the audio has changed")
    exact = [utterance for utterance in same if utterance.names[1] == decision.id]
    if len(same) > 1 and not exact:
        raise UserError(f"several records have this id, such as {same[0].names[1]}")
    return (exact or same)[0]
