"""Recognising one shard's recordings."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from pkgutil import resolve_name

from pydantic_core import to_json

from corpusmill.files import write_records
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.formats.decisions import audio_mark
from corpusmill.formats.hypotheses import Hypothesis, read_hypotheses
from corpusmill.formats.rejections import RecordError, reason_to_retry
from corpusmill.hashing import digest
from corpusmill.records import Clip, Heard, Rejection
from corpusmill.runtime.devices import Device
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recogniser.header import RecogniserHeader
from corpusmill.speech.recognition.activity import SAMPLE_RATE, Window, speech_windows
from corpusmill.speech.recognition.invented import (
    OTHER_LANGUAGE,
    is_in_another_language,
    why_invented,
)
from corpusmill.speech.recognition.recogniser import (
    KINDS,
    KindName,
    Listener,
    Passage,
    saved_recogniser,
)
from corpusmill.speech.recognition.strays import without_strays
from corpusmill.speech.recognition.whisper_files import whisper_code
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

_Batch = tuple[str, list[Window]]
_Passages = list[tuple[Window, Passage]]


def recognise_shard(
    clips: list[Clip],
    kind: KindName,
    language: str | None,
    software: str,
    output: Path,
    model: Pretrained | None = None,
    own: Path | None = None,
    device: Device = "cpu",
    threads: int = 1,
    earlier: Path | None = None,
) -> Outcome:
    """Write a `Hypothesis` for each clip. What the last run recognised likewise is kept."""
    model = saved_recogniser(own) if own else model
    assert model
    sources = {
        c.id: digest(to_json([audio_mark(c), model.revision, language, software])) for c in clips
    }
    known = {one.source: one for one in read_hypotheses(earlier).values()}
    if new := [clip for clip in clips if sources[clip.id] not in known]:
        recogniser = resolve_name(f"{__package__}.{KINDS[kind].recogniser}")(
            model, device, language, threads
        )
        with unpacked(new) as readable:
            known |= {
                sources[one.id]: one for one in _hypotheses(recogniser, readable, language, threads)
            }
    is_suggestion = kind == "trained" and bool(RecogniserHeader.load(Path(model.name)).doubt)
    found = [
        replace(known[source], id=id, source=source, is_suggestion=is_suggestion)
        for id, source in sources.items()
    ]
    faults = [Rejection(one.id, "", *one.fault) for one in found if one.fault]
    retry = reason_to_retry(faults)
    write_records(
        output, (replace(one, source="") if retry and one.fault else one for one in found)
    )
    log.info(
        "Recognised %d recordings, and took %d from the last run.", len(new), len(clips) - len(new)
    )
    return Outcome(retry=retry)


def _hypotheses(
    recogniser: Listener, clips: list[Clip], language: str | None, threads: int
) -> Iterator[Hypothesis]:
    """A batch holds windows of one recording alone, so that no recording depends on another."""

    unreadable: list[Hypothesis] = []

    def batches() -> Iterator[_Batch]:
        for clip in clips:
            try:
                samples = load_clip(clip, SAMPLE_RATE).samples
            except RecordError as error:
                unreadable.append(Hypothesis(clip.id, fault=(error.reason, str(error))))
                continue
            windows = [*speech_windows(samples, recogniser.window_s)]
            for start in range(0, len(windows) or 1, recogniser.batch):
                yield clip.id, windows[start : start + recogniser.batch]

    def recognise(batch: _Batch) -> tuple[str, _Passages]:
        id, windows = batch
        passages = recogniser.recognise(windows, language) if windows else []
        return id, [*zip(windows, passages, strict=True)]

    for id, own in groupby(ordered_map(recognise, batches(), threads), itemgetter(0)):
        yield _hypothesis(id, [pair for _, pairs in own for pair in pairs], recogniser, language)
    yield from unreadable


def _hypothesis(id: str, heard: _Passages, recogniser: Listener, given: str | None) -> Hypothesis:
    code = whisper_code(given) if given else _likeliest_language(heard)
    believed: _Passages = []
    spoken: Heard = ()
    passed_over, letters = [], 0
    for window, passage in heard:
        is_astray = passage.language not in (None, code)
        if is_astray and not is_in_another_language(passage, window.seconds, code):
            [passage] = recogniser.recognise([window], code)
        window, passage = without_strays(window, passage, recogniser)
        if reason := why_invented(passage, window.seconds, code):
            span_s = window.stretches[0][0], window.stretches[-1][1]
            passed_over.append((*span_s, reason, " ".join(passage.words)))
        else:
            believed.append((window, passage))
            spoken += window.spoken(passage.words, passage.ends_s, letters)
            letters += sum(map(len, passage.words))
    reasons = [reason for _, _, reason, _ in passed_over]
    return Hypothesis(
        id,
        " ".join(word for _, passage in believed for word in passage.words),
        tuple(round(one, 3) for _, passage in believed for one in passage.confidences),
        given or code,
        None if believed else _why_nothing(heard, reasons, given),
        tuple(passed_over),
        spoken,
        ends_s=tuple(
            end_s for window, passage in believed for end_s in window.in_clip(passage.ends_s)
        ),
    )


def _likeliest_language(heard: _Passages) -> str | None:
    seconds: Counter[str] = Counter()
    for window, passage in heard:
        seconds.update({code: p * window.seconds for code, p in passage.languages.items()})
    return max(seconds, key=seconds.__getitem__, default=None)


def _why_nothing(heard: _Passages, reasons: list[str], language: str | None) -> tuple[str, str]:
    if OTHER_LANGUAGE in reasons:
        return (
            OTHER_LANGUAGE,
            f"it sounds like `{_likeliest_language(heard)}`, and not `{language}`",
        )
    if made_up := set(reasons) - {"no_speech"}:
        return "not_recognised", f"the model gave only a {min(made_up).replace('_', ' ')}"
    return "no_speech", "no speech was found in it"
