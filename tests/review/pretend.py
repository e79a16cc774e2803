"""A results folder with evenly spaced words, whose transcripts are resolved but not aligned."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.files import remove, write_records
from corpusmill.formats.audio.files import audio_file
from corpusmill.formats.decisions import letters_of
from corpusmill.formats.features import AudioInfo, FeatureEntry
from corpusmill.formats.rejections import DROPPED, write_rejections
from corpusmill.formats.transcripts import read_resolution, read_transcripts
from corpusmill.hashing import stable_fraction
from corpusmill.records import Clip, Rejection, Utterance
from corpusmill.speech.accounts import list_rejections
from corpusmill.speech.segments.pieces import Piece, TimedWord
from corpusmill.speech.segments.sources import AudioSource
from corpusmill.speech.transcripts.resolve import resolve_transcripts
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.receipts.provenance import save_plan

WORD_S = 0.25
SEGMENT_WORDS = 40


def pretend_build(config_file: Path, scans: ScanCache | None = None) -> Path:
    """Transcripts with the word `wrong` are suspect, and segments are numbered in order.

    Returns the results folder.
    """
    planner = CorpusPlanner(config := load_config(config_file), scans or ScanCache())
    save_plan(planner.plan, config_file, [])
    for corpus, shards in planner.shards.items():
        remove(folder := config.output_dir / "speech" / corpus)
        folder.mkdir(parents=True)
        homes, infos = [folder / "shards" / shard.name for shard in shards], {}
        with (folder / "words.jsonl").open("wb") as file:
            for shard, home in zip(shards, homes, strict=True):
                file.writelines(to_json(line) + b"\n" for line in _run(planner, shard, home, infos))
        list_rejections(
            planner.corpora[corpus].rejections,
            {u.id: (u.source_id, u.source) for shard in shards for u in shard.load()},
            [home / "pieces" for home in homes],
            [home / "resolution.json" for home in homes],
            folder / "rejected.tsv",
        )
    return config.output_dir


def _run(planner: CorpusPlanner, shard: SpeechShard, home: Path, infos: dict) -> Iterator[dict]:
    """Write the shard's own files, and yield its lines of words.jsonl."""
    for name in ("features", "pieces"):
        (home / name).mkdir(parents=True)
    utterances, dropped = shard.load(), []
    files = [home / name for name in ("transcripts.jsonl", "resolution.json", "utterances.jsonl")]
    decisions = planner.decisions[shard.corpus].by_utterance
    resolve_transcripts(utterances, *files, home / "origins.jsonl", decisions=decisions)
    write_records(home / "features/index.jsonl", (_entry(u.clip, infos) for u in utterances))
    verdicts = read_resolution(files[1:2]).verdicts
    for u, transcript in zip(utterances, read_transcripts(files[0]), strict=True):
        end = 0
        for line in _lines(u, transcript.text.split()):
            text = " ".join(word["word"] for word in line["words"])
            start, end = end, end + len(letters_of(text))
            if any(not v.keep and v.start < end and start < v.end for v in verdicts.get(u.id, ())):
                source = AudioSource(u.clip.path, "libsndfile", None, 1, 1, 1)
                words = TypeAdapter(list[TimedWord]).validate_python(line["words"])
                names = line["id"], u.source_id, u.id, u.speaker
                times = line["start"], line["end"] - line["start"]
                dropped.append(Piece(*names, source, *times, False, "", 0, words=words))
            else:
                yield line
    write_records(home / "pieces/dropped.jsonl", dropped)
    rejections = (Rejection(one.id, "", DROPPED, "") for one in dropped)
    write_rejections(home / "pieces/rejected.tsv", rejections)


def _entry(clip: Clip, infos: dict[str, AudioInfo]) -> FeatureEntry:
    if clip.digest not in infos:
        with audio_file(clip.path, clip.id, is_command=clip.is_command) as file:
            infos[clip.digest] = file.info
    return FeatureEntry(clip.id, 0, 0, 0, clip.expected_s, infos[clip.digest], clip.channel)


def _lines(u: Utterance, texts: list[str]) -> Iterator[dict]:
    for number, first in enumerate(range(0, len(texts), SEGMENT_WORDS), 1):
        part = texts[first : first + SEGMENT_WORDS]
        name = u.id + f"+{number:04}" * (len(texts) > SEGMENT_WORDS)
        score = round(0.5 * ("wrong" not in part) + stable_fraction(name) / 2, 4)
        yield {
            **{"id": name, "source_id": u.source_id, "utterance": u.id, "recording": u.id},
            **{"audio": u.clip.path, "speaker": u.speaker, "split": u.split},
            **{"start": first * WORD_S, "end": (first + len(part)) * WORD_S},
            **{"score": score, "suspect": "wrong" in part},
            "measures": {"letters": len("".join(part))},
            "words": [_word(text, n, score) for n, text in enumerate(part, first)],
            "events": [],
        }


def _word(text: str, number: int, score: float) -> dict:
    times = {"start": number * WORD_S, "end": (number + 1) * WORD_S}
    phones = _phones(number, len(text))
    return {"word": text, **times, "score": score, "guessed": False, "phones": phones}


@cache
def _phones(word: int, letters: int) -> list[dict]:
    edges = [round((word + n / letters) * WORD_S, 2) for n in range(letters + 1)]
    return [{"phone": "a", "start": edges[n], "end": edges[n + 1]} for n in range(letters)]
