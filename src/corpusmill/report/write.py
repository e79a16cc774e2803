"""The job that writes report.html and summary.json."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import to_jsonable_python

from corpusmill.files import read_json, write_json
from corpusmill.report.attention import Notice, notices
from corpusmill.report.figures.coverage import vocab_figures
from corpusmill.report.figures.datasets import dataset_figures
from corpusmill.report.figures.rejections import audio_figures
from corpusmill.report.figures.resources import usage_by_rule
from corpusmill.report.figures.speech import SpeechSurvey
from corpusmill.report.figures.summary import VERSION, Figures
from corpusmill.report.figures.text import (
    MorphemeSample,
    mlm_figures,
    sample_items,
    sample_sentences,
    sifted_figures,
    text_figures,
)
from corpusmill.report.figures.training import training_of
from corpusmill.report.page import DETAILED_CORPORA, Samples, render_page
from corpusmill.report.samples.recogniser import example_clips
from corpusmill.report.warned import receipts_beneath, warned
from corpusmill.speech.recogniser.header import SCORES
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.workflow.layout import Layout

log = logging.getLogger(__name__)


def write_report(
    targets: list[str],
    receipts: list[Path],
    audio_roots: dict[str, Path],
    speech_rejected: list[Path],
    audio_rejected: list[Path],
    indexes: list[Path],
    pieces: list[Path],
    hmm: Path | None,
    networks: list[Path],
    realigned: list[Path],
    tokenizers: list[Path],
    text_rejected: list[Path],
    analyses: list[Path],
    vocab: Path | None,
    mlm_index: Path | None,
    probe: Path | None,
    page_out: Path,
    summary_out: Path,
    datasets: Path | None = None,
    sifted: Path | None = None,
    comparison: Path | None = None,
    recogniser: Path | None = None,
    speeds: Sequence[float] = (1,),
    bounds: Mapping[str, float] = {},
    warnings: Sequence[str] = (),
    output_dir: Path | None = None,
) -> None:
    """Describe what `targets` made. A corpus's rejected.tsv lies in the folder named after it."""
    speech = {file.parent.name: file for file in speech_rejected if file.parent.name in audio_roots}
    text = {file.parent.name: file for file in text_rejected}
    mlm = mlm_index.parent if mlm_index else None
    surveys = {
        name: SpeechSurvey(_beside(file, pieces), audio_roots[name])
        for name, file in speech.items()
    }
    counted = read_json(vocab / "summary.json") if vocab else {}
    totals = counted.pop("corpora", {})
    names = Vocabularies.load(vocab) if vocab else None
    figures = Figures(
        targets=targets,
        speech={name: surveys[name].figures(file) for name, file in speech.items()},
        training=training_of(hmm, networks, realigned) if speech else None,
        tokenizers={folder.name: read_json(folder / "stats.json") for folder in tokenizers},
        text={
            name: text_figures(totals[name], file, _beside(file, analyses), sifted)
            for name, file in text.items()
        },
        vocab=vocab_figures(counted, names, analyses, sifted) if names else None,
        mlm=mlm_figures(mlm) if mlm else None,
        probe=read_json(probe) | {"comparison": comparison and read_json(comparison)}
        if probe
        else None,
        resources=usage_by_rule(receipts),
        audio={
            file.parent.name: audio_figures(file, *_beside(file, indexes))
            for file in audio_rejected
            if file.parent.name not in speech
        },
        datasets=dataset_figures(datasets, speeds, bounds) if datasets else None,
        sifted=sifted_figures(sifted) if sifted else None,
        recogniser=read_json(recogniser / SCORES) if recogniser else None,
        written=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    found = _findings(figures, warnings, output_dir)
    attention = [asdict(notice) for notice in found]
    summary = {"version": VERSION, "attention": attention, **to_jsonable_python(figures)}
    write_json(summary_out, summary)

    detailed = list(speech)[:DETAILED_CORPORA]
    samples = Samples(
        {name: surveys[name].worst for name in detailed},
        {name: surveys[name].typical for name in detailed},
        *_text_samples(text, analyses, names, mlm, sifted),
        clips=dict(example_clips(figures.recogniser or {}, pieces, audio_roots)),
    )
    page_out.write_bytes(render_page(figures, found, samples))
    log.info("Wrote a page of %d bytes, with %d notices.", page_out.stat().st_size, len(found))


def _findings(figures: Figures, planned: Sequence[str], output_dir: Path | None) -> list[Notice]:
    """All that the terminal lists. It has the others' warnings already, and is told our own."""
    receipts = receipts_beneath("write_report", Layout(output_dir)) if output_dir else ()
    others = warned(planned, receipts)
    own = notices(figures, others)
    for notice in own:
        log.warning("%s", notice.in_one_line)
    return sorted([*own, *others], key=lambda notice: notice.level != "warning")


def _text_samples(
    corpora: dict[str, Path],
    analyses: list[Path],
    names: Vocabularies | None,
    mlm: Path | None,
    sifted: Path | None,
) -> tuple[dict[str, list[MorphemeSample]], list[MorphemeSample]]:
    if not names:
        return {}, []
    sentences = {
        corpus: sample_sentences(_beside(corpora[corpus], analyses), names, sifted)
        for corpus in list(corpora)[:DETAILED_CORPORA]
    }
    return sentences, sample_items(mlm, names) if mlm else []


def _beside(file: Path, shards: list[Path]) -> list[Path]:
    return [shard for shard in shards if shard.is_relative_to(file.parent)]
