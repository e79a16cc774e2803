"""Planning TextGrids, ELAN files and subtitles."""

from dataclasses import replace
from pathlib import Path

from corpusmill.corpora.documents.reading import ELAN, SUBTITLE_SUFFIXES, TEXTGRID
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.records import Document, Utterance
from corpusmill.speech.export.documents.files import Original, Originals
from corpusmill.speech.export.plan import WORDS, export_cost
from corpusmill.speech.segments.pieces import Spans
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

TEXTGRIDS = Stage("export_textgrids", f"{__package__}.textgrids:export_textgrids", 7, "words")
ELAN_FILES = Stage("export_elan", f"{__package__}.elan:export_elan", 5, "words", holds_paths=True)
SUBTITLES = Stage("export_subtitles", f"{__package__}.subtitles:export_subtitles", 6, "words")


def add_jobs(planner: CorpusPlanner) -> None:
    for job in planner.jobs_of(WORDS.rule):
        _add_exports(planner, job.wildcards["corpus"], Path(job.arguments["audio_root"]))


def _add_exports(planner: CorpusPlanner, corpus: str, root: Path) -> None:
    settings, cost = planner.config.speech.corpora[corpus], export_cost(planner, corpus)

    def add(stage: Stage, originals: Originals, **more: object) -> None:
        arguments = {
            "audio_root": Argument(root, root if stage.holds_paths else None),
            "corpus_path": Argument(settings.path, settings.path == root),
            "originals": planner.records(originals, _identity(originals, root)),
        }
        planner.add(stage, {"corpus": corpus}, arguments | more, cost)

    add(TEXTGRIDS, _originals(planner, corpus, (TEXTGRID,)))
    originals, for_all = _originals(planner, corpus, (ELAN,)), "elan" in settings.write
    if for_all or any(original.source for original in originals.values()):
        folder = Argument(planner.config.output_dir / "speech" / corpus / "elan")
        add(ELAN_FILES, originals, for_all=for_all, folder=folder)
    originals, for_all = (
        _originals(planner, corpus, SUBTITLE_SUFFIXES),
        "subtitles" in settings.write,
    )
    if for_all or any(original.source for original in originals.values()):
        add(SUBTITLES, originals, for_all=for_all, decided=_decided(planner, corpus, root))


def _decided(planner: CorpusPlanner, corpus: str, root: Path) -> Argument:
    """By audio file, the spans of the utterances of which something was retyped or dropped."""
    decisions = planner.decisions[corpus].by_utterance
    ids = {id for id, own in decisions.items() if any(one.decision != "keep" for one in own)}
    spans: dict[str, Spans] = {}
    for shard in planner.shards[corpus] if ids else ():
        for id, audio, start_s, duration_s in planner.fact(shard, _clips):
            if id in ids:
                spans.setdefault(audio, []).append((start_s, duration_s and start_s + duration_s))
    return Argument(spans, {audio.removeprefix(f"{root}/"): own for audio, own in spans.items()})


def _clips(utterances: list[Utterance]) -> list[tuple[str, str, float, float | None]]:
    return [(u.id, u.clip.path, u.clip.offset_s, u.clip.duration_s) for u in utterances]


def _originals(planner: CorpusPlanner, corpus: str, suffixes: tuple[str, ...]) -> Originals:
    found = (pair for shard in planner.shards[corpus] for pair in planner.fact(shard, _documents))
    documents = ((audio, Document(*fields)) for audio, fields in found)
    originals = {audio: Original(d, d.digest) for audio, d in documents if d.suffix in suffixes}
    for (name, audio, suffix), base in planner.corrected.bases.items():
        if name == corpus and suffix in suffixes:
            originals[audio] = Original(base, originals.get(audio, Original()).source)
    for (name, audio), retyped in planner.corrected.retyped.items():
        if name == corpus:
            originals[audio] = replace(originals.get(audio, Original()), retyped=tuple(retyped))
    return originals


def _documents(utterances: list[Utterance]) -> list[tuple[str, Document]]:
    return [*{u.clip.path: u.document for u in utterances if u.document}.items()]


def _identity(originals: Originals, root: Path) -> list[dict[str, object]]:
    """Files count by their content, so a correction is the same wherever it lies."""
    return [
        {
            "path": audio.removeprefix(f"{root}/"),
            "base": one.base and (one.base.digest, one.base.encoding),
            "source": one.source,
            "retyped": one.retyped,
        }
        for audio, one in sorted(originals.items())
    ]
