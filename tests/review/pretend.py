"""A results folder with evenly spaced words, planned for real but made without aligning."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic_core import to_json

from corpusmill.config.load import load_config
from corpusmill.files import write_records
from corpusmill.formats.audio.files import audio_file
from corpusmill.formats.features import FeatureEntry
from corpusmill.formats.rejections import write_rejections
from corpusmill.hashing import stable_fraction
from corpusmill.records import Clip, Utterance
from corpusmill.speech.export import plan as export_plan
from corpusmill.speech.export.timings import _line
from corpusmill.speech.segments.pieces import Piece, TimedPhone, TimedWord
from corpusmill.speech.segments.sources import source_of
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.planning.planner import Planner
from corpusmill.workflow.receipts.provenance import save_plan
from corpusmill.workflow.receipts.receipt import Receipt

WORD_S = 0.25
SEGMENT_WORDS = 40


def pretend_build(config_file: Path, scans: ScanCache | None = None) -> Path:
    """Transcripts with the word `wrong` are suspect. Returns the results folder."""
    config = load_config(config_file)
    planner = Planner(config, scans or ScanCache())
    export_plan.add_jobs(planner)
    plan = Plan(config, planner.jobs, [], planner.stored_records)
    save_plan(plan, config_file, [])
    cuts = defaultdict(dict)
    for job in planner.jobs_of("cut_pieces"):
        Receipt(job.name, "words", [], "", job.identity, "", {}).save(plan.layout)
        cuts[job.wildcards["corpus"]][job.name] = ""
    for corpus, after in cuts.items():
        Receipt(f"export_words/{corpus}", "words", [], "", {}, "", after).save(plan.layout)
        _write_corpus(planner, corpus, config.output_dir / "speech" / corpus)
    return config.output_dir


def _write_corpus(planner: Planner, corpus: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_rejections(folder / "rejected.tsv", planner.scans[corpus].rejections)
    held_out, infos = planner.held_out[corpus], {}
    with (folder / "words.jsonl").open("wb") as file:
        for shard in planner.shards[corpus]:
            entries = [_entry(utterance.clip, infos) for utterance in shard.utterances]
            features = folder / "shards" / shard.name / "features"
            features.mkdir(parents=True, exist_ok=True)
            write_records(features / "index.jsonl", entries)
            for utterance, entry in zip(shard.utterances, entries, strict=True):
                lines = (_line(p, utterance.id, held_out) for p in _pieces(utterance, entry))
                file.writelines(to_json(line) + b"\n" for line in lines)


def _entry(clip: Clip, infos: dict) -> FeatureEntry:
    if clip.digest not in infos:
        with audio_file(clip.path, clip.id, is_command=clip.is_command) as file:
            infos[clip.digest] = file.info
    return FeatureEntry(clip.id, 0, 0, 0, clip.expected_s, infos[clip.digest], clip.channel)


def _pieces(utterance: Utterance, entry: FeatureEntry) -> Iterator[Piece]:
    texts, source = utterance.text.split(), source_of(utterance.clip, entry)
    for number, first in enumerate(range(0, len(texts), SEGMENT_WORDS), 1):
        part = texts[first : first + SEGMENT_WORDS]
        name = utterance.id + f"+{number:04}" * (len(texts) > SEGMENT_WORDS)
        suspect = "wrong" in part
        score = round(0.5 * (not suspect) + stable_fraction(name) / 2, 4)
        words = [
            TimedWord(text, n * WORD_S, (n + 1) * WORD_S, score, False, _phones(n, len(text)))
            for n, text in enumerate(part, first)
        ]
        names = name, utterance.source_id, utterance.id, utterance.speaker
        times = first * WORD_S, len(part) * WORD_S
        yield Piece(*names, source, *times, False, score, suspect, words, "", 0, 0, 0.01)


@cache
def _phones(word: int, letters: int) -> tuple[TimedPhone, ...]:
    edges = [round((word + n / letters) * WORD_S, 2) for n in range(letters + 1)]
    return tuple(TimedPhone("a", edges[n], edges[n + 1]) for n in range(letters))
