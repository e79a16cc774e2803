"""Aligning one shard."""

import logging
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from corpusmill.files import write_records
from corpusmill.formats.alignments import Alignment, encode_pdfs, read_alignments
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import write_rejections
from corpusmill.formats.speakers import FILE as SPEAKERS
from corpusmill.formats.speakers import FrozenSpeakers
from corpusmill.formats.symbols import write_symbols
from corpusmill.formats.transcripts import read_transcripts
from corpusmill.records import Rejection, Transcript
from corpusmill.runtime.forks import forked_map
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.hmm.arrays import Ints
from corpusmill.speech.align.hmm.features.normalization import NormalizedShard
from corpusmill.speech.align.hmm.languages import UNSTATED, for_language
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.align.hmm.timings.aligning import UtteranceAligner
from corpusmill.speech.align.hmm.training.expectation import MIN_FORKED_FRAMES
from corpusmill.speech.align.hmm.utterance import PreparedUtterance, Scorer, prepare_utterances
from corpusmill.wording import count

log = logging.getLogger(__name__)

_GOOD_SCORE = 0.75
_MAX_SUSPECT_SHARE = 0.3
_OVERHEAD_FRAMES = 150  # An utterance costs as much time as this many more frames.


class _Encoded(NamedTuple):
    """An utterance's result as bytes, which take little memory and pickle fast."""

    id: str
    suspect: bool
    line: bytes
    """Its line of index.jsonl, with an offset of 0."""
    pdfs: bytes


_Result = _Encoded | Rejection


def align_shard(
    transcripts: Path,
    refine: bool,
    aligner: Path,
    features: Path,
    output: Path,
    seeds: Path | None = None,
    threads: int = 1,
    encoded: Path | None = None,
    speakers: Path | None = None,
    previous: Path | None = None,
    scorer: Scorer | None = None,
    language: str = UNSTATED,
) -> None:
    """Write a round's folder. Without `refine`, words keep the times of their `seeds`.

    A later round has a `scorer` in place of the Gaussians, and keeps `previous`'s segments and
    scores. `speakers` is the file of those that are frozen.
    """
    model = AlignerModel.load(for_language(aligner, language))
    listed = read_transcripts(transcripts)
    earlier = {one.id: one for one in read_alignments(previous)} if previous else {}
    frozen = FrozenSpeakers(speakers, listed) if speakers else None

    def align(utterance: PreparedUtterance) -> _Result:
        if utterance.rejection:
            return utterance.rejection
        found, pdfs = align_utterance(model, utterance, refine, scorer, earlier.get(utterance.id))
        return _Encoded(found.id, found.suspect, to_json(found), encode_pdfs(pdfs))

    def align_part(part: list[Transcript]) -> tuple[list[_Result], dict[str, Any]]:
        shard = NormalizedShard(features, listed, encoded, frozen)
        prepared = prepare_utterances(shard, part, seeds, model.front_end, model.speller)
        return [*map(align, prepared)], {t.speaker: shard.statistics(t.id) for t in part}

    output.mkdir()
    parts = _even_parts(listed, FeatureShard(features), threads)
    # A network may be on a GPU, which a fork cannot use. It also frees the GIL.
    done = [*(ordered_map if scorer else forked_map)(align_part, parts, threads)]
    results = [result for own, _ in done for result in own]
    _write(output, results)
    write_symbols(output / "tokens.txt", model.symbols)
    statistics = {speaker: one for _, own in done for speaker, one in own.items()}
    write_records(output / SPEAKERS, filter(None, statistics.values()))
    if frozen and not previous:
        _warn_of_misfits([t for t in listed if not frozen.of(t)], results)


def _warn_of_misfits(new: list[Transcript], results: list[_Result]) -> None:
    is_suspect = {one.id: one.suspect for one in results if isinstance(one, _Encoded)}
    for speaker, own in groupby((t for t in new if t.id in is_suspect), attrgetter("speaker")):
        flags = [is_suspect[transcript.id] for transcript in own]
        if sum(flags) > _MAX_SUSPECT_SHARE * len(flags):
            log.warning(
                "The new speaker %s fits the frozen aligner badly, or has wrong transcripts: %d of "
                "%s suspect. To learn from them too, delete frozen/ and build again.",
                *(speaker, sum(flags), count(len(flags), "utterance")),
            )


def align_utterance(
    model: AlignerModel,
    utterance: PreparedUtterance,
    refine: bool = True,
    scorer: Scorer | None = None,
    previous: Alignment | None = None,
) -> tuple[Alignment, Ints]:
    utterance = utterance.without_translation(model.acoustic_model)
    found = UtteranceAligner(model, utterance, refine, scorer, previous).align()
    if scorer or not utterance.is_long or found[0].score >= _GOOD_SCORE:
        return found
    # A model of other voices or another language can be worse than none. Only long
    # recordings hold enough evidence for a second try not to pass by chance.
    again = UtteranceAligner(model.unadapted, utterance, refine).align()
    return again if again[0].score > found[0].score else found


def _even_parts(
    transcripts: list[Transcript], shard: FeatureShard, most: int
) -> list[list[Transcript]]:
    """Runs of about equal cost. They keep the order, so few speakers are normalised twice."""
    present = [transcript for transcript in transcripts if transcript.id in shard]
    costs = np.array([shard.entries[t.id].frames + _OVERHEAD_FRAMES for t in present])
    parts = min(most, costs.sum() // MIN_FORKED_FRAMES)
    numbers = (costs.cumsum() - costs / 2) * parts // costs.sum()
    groups = groupby(zip(numbers, present, strict=True), lambda pair: pair[0])
    return [[transcript for _, transcript in group] for _, group in groups]


def _write(folder: Path, results: Iterable[_Result]) -> None:
    rejections: list[Rejection] = []
    suspects: list[bool] = []
    with (folder / "ali.ark").open("wb") as archive, (folder / "index.jsonl").open("wb") as index:
        for result in results:
            if isinstance(result, Rejection):
                rejections.append(result)
                continue
            suspects.append(result.suspect)
            archive.write(f"{result.id} ".encode())
            offset = b',"offset":%d' % archive.tell()
            index.write(result.line.replace(b',"offset":0', offset, 1) + b"\n")
            archive.write(result.pdfs)
    write_rejections(folder / "rejected.tsv", rejections)
    log.info(
        "Aligned %d utterances, of which %d are suspect; rejected %d.",
        *(len(suspects), sum(suspects), len(rejections)),
    )
