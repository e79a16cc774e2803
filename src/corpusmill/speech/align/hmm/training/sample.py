"""The utterances that the aligner learns from, so that training costs no more as the corpus grows.

They are copied out of the shards, so the aligner depends on them and on nothing else. Each corpus
has a numbered folder, laid out as a shard's features, with transcripts.jsonl and any seeds/ and
encoded/ inside. Each language has a sample of its own.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from corpusmill.errors import UserError
from corpusmill.files import write_records
from corpusmill.formats.alignments import read_seeds
from corpusmill.formats.encoder_features import copy_encodings
from corpusmill.formats.features import FeatureShard, append_matrix
from corpusmill.formats.transcripts import read_transcripts
from corpusmill.hashing import stable_int
from corpusmill.records import Split, Transcript
from corpusmill.speech.align.hmm.languages import place_of

SAMPLE_S = 1800.0
MAX_RECORDING_S = 900.0
"""Training learns from this much of a long recording: the first stretches that it finds."""


@dataclass(frozen=True)
class CorpusSample:
    features: Path

    @property
    def transcripts(self) -> Path:
        return self.features / "transcripts.jsonl"

    @property
    def seeds(self) -> Path | None:
        return next(self.features.glob("seeds"), None)

    @property
    def encoded(self) -> Path | None:
        return next(self.features.glob("encoded"), None)


class _Candidate(NamedTuple):
    rank: tuple[bool, int]
    seconds: float
    shard: int
    transcript: Transcript


def read_sample(folder: Path) -> list[CorpusSample]:
    return [CorpusSample(path) for path in sorted(folder.glob("[0-9]*"), key=lambda p: int(p.name))]


def gather_sample(
    held_out: dict[str, dict[str, Split]],
    shares_held_out: dict[str, list[str]],
    languages: dict[str, str],
    seed: int,
    transcripts: list[Path],
    features: list[Path],
    seeds: list[Path],
    encoded: list[Path],
    output: Path,
) -> None:
    """Take each language's first half hour of `train` in hash order, corrected utterances first.

    Each list has an item for each shard, or is empty. `held_out` and `languages` are by corpus.
    `shares_held_out` has, by `CORPUS/SHARD`, the utterances of `train` with audio that is in `dev`
    or `test` too.
    """
    transcripts, features = (  # Without the corpora that have audio alone.
        [path for path in paths if path.parents[2].name in held_out]
        for paths in (transcripts, features)
    )
    corpora = [path.parents[2].name for path in transcripts]
    samples: dict[str, list[_Candidate]] = defaultdict(list)
    has_train = False
    for number, corpus in enumerate(corpora):
        entries, chosen = FeatureShard(features[number]).entries, samples[languages[corpus]]
        seeded = {one.id for one in read_seeds(seeds[number])} if seeds else entries
        shared = set(shares_held_out.get(f"{corpus}/{transcripts[number].parent.name}", ()))
        for t in read_transcripts(transcripts[number]):
            has_train |= (is_train := t.id not in held_out[corpus])
            if is_train and t.text and t.id in entries and t.id in seeded and t.id not in shared:
                rank = not t.corrections, stable_int(seed, corpus, t.id)
                chosen.append(_Candidate(rank, entries[t.id].duration_s, number, t))
        chosen[:] = _enough(sorted(chosen, key=lambda one: one.rank))
    if not any(samples.values()):
        raise UserError(
            "There is no utterance to train the aligner on. Every one has audio that is in `dev` "
            "or `test` too, was not found in its corpus's `book`, or was rejected; "
            f"see rejected.tsv in {(seeds or features)[0]}."
            if has_train
            else "The aligner learns only from `train`, and no speech corpus has that `split`. "
            "Add one, or set speech.align.model to a saved aligner."
        )
    for is_further, language in enumerate(filter(samples.get, samples)):
        folder = output / place_of(language) if is_further else output
        for number, shards in enumerate(_by_corpus(samples[language], corpora)):
            _copy(shards, features, seeds, encoded, folder / str(number))


def _by_corpus(chosen: list[_Candidate], corpora: list[str]) -> list[dict[int, list[Transcript]]]:
    by_corpus: dict[str, dict[int, list[Transcript]]] = defaultdict(lambda: defaultdict(list))
    for one in sorted(
        chosen, key=lambda one: (one.shard, one.transcript.speaker, one.transcript.id)
    ):
        by_corpus[corpora[one.shard]][one.shard].append(one.transcript)
    return [*by_corpus.values()]


def _enough(ranked: list[_Candidate]) -> Iterator[_Candidate]:
    total_s = 0.0
    for one in ranked:
        if total_s < SAMPLE_S:
            yield one
        total_s += min(one.seconds, MAX_RECORDING_S)


def _copy(
    shards: dict[int, list[Transcript]],
    features: list[Path],
    seeds: list[Path],
    encoded: list[Path],
    folder: Path,
) -> None:
    folder.mkdir(parents=True)
    write_records(CorpusSample(folder).transcripts, (t for own in shards.values() for t in own))
    ids, entries = {number: [t.id for t in own] for number, own in shards.items()}, []
    with (folder / "feats.ark").open("wb") as archive:
        for number, own in ids.items():
            shard = FeatureShard(features[number])
            for id in own:
                offset = append_matrix(archive, id, shard[id])
                entries.append(replace(shard.entries[id], offset=offset))
    write_records(folder / "index.jsonl", entries)
    if seeds:
        (folder / "seeds").mkdir()
        own_seeds = (s for n, own in ids.items() for s in read_seeds(seeds[n]) if s.id in own)
        write_records(folder / "seeds/index.jsonl", own_seeds)
    if encoded:
        copy_encodings({encoded[number]: own for number, own in ids.items()}, folder / "encoded")
