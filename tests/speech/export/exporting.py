"""Running the export on real audio and features, with alignments whose times a test chooses."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from corpusmill.config.measures import MEASURES
from corpusmill.config.speech.datasets import FilterSettings, NormalizeSettings
from corpusmill.config.speech.features import FeatureSettings
from corpusmill.files import write_records
from corpusmill.formats.alignments import Alignment, Segment, Tokens, Word
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import write_rejections
from corpusmill.formats.symbols import write_symbols
from corpusmill.formats.transcripts import Resolution
from corpusmill.records import Clip, Transcript
from corpusmill.speech.export.cuts import export_lhotse
from corpusmill.speech.export.documents.textgrids import export_textgrids
from corpusmill.speech.export.kaldi_data import export_kaldi
from corpusmill.speech.export.nemo import export_nemo
from corpusmill.speech.export.timings import export_ctm, export_words
from corpusmill.speech.features.extract import extract_features
from corpusmill.speech.segments.cut import cut_pieces
from corpusmill.speech.segments.pieces import marked
from corpusmill.speech.selection.select import Selection

FAR, OFF_END = marked("long", "1 far"), marked("long", "1 off end")
SETTINGS = FeatureSettings()
AUDIO_ROOT = Path(tempfile.gettempdir())
WORDS = (Word("One,", 0.1, 0.4, 0.9), Word('"2"', 0.5, 0.93, 0.25, guessed=True))


@dataclass(frozen=True)
class Said:
    id: str
    audio: Path | str
    """A string is a command."""
    speaker: str = "ann"
    words: tuple[Word, ...] = WORDS
    offset_s: float = 0.0
    duration_s: float | None = None
    channel: int | None = None
    suspect: bool = False
    segments: tuple[Segment, ...] = ()
    speed: float = 1.0

    @property
    def clip(self) -> Clip:
        extent = (self.offset_s, self.duration_s, self.channel)
        return Clip(
            self.id, str(self.audio), "", 1.0, *extent, isinstance(self.audio, str), self.speed
        )


def sweep(path: Path, seconds=1.2345, rate=16000, channels=1, **options) -> Path:
    """Audio that differs at every moment and in every channel."""
    time = np.arange(round(seconds * rate))[:, None] / rate
    phase = 200 * (1 + np.arange(channels)) * time + 300 * time**2 / seconds
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.4 * np.sin(2 * np.pi * phase), rate, **options)
    return path


def align(folder: Path, shard: list[Said]) -> None:
    """Compute features, and mark the first frame of word n with the token n + 1."""
    folder.mkdir(parents=True)
    extract_features([said.clip for said in shard], SETTINGS, folder / "features")
    entries = FeatureShard(folder / "features").entries
    alignments = []
    for said in shard:
        frames = [round(word.start_s * 100) for word in said.words]
        tokens = Tokens(0.01, entries[said.id].frames, frames, list(range(1, len(frames) + 1)))
        words = list(said.words)
        alignments.append(Alignment(said.id, 0, 0.5, said.suspect, words, tokens, said.segments))
    write_stage(folder / "round0", alignments, ["<blk>", "a", "b", "c"])


def write_stage(folder: Path, records: list, symbols: list[str], rejections=()) -> None:
    folder.mkdir()
    write_records(folder / "index.jsonl", records)
    write_rejections(folder / "rejected.tsv", rejections)
    write_symbols(folder / "tokens.txt", symbols)


def cut(folder: Path, shard: list[Said], seeds: Path | None = None) -> Path:
    clips = [said.clip for said in shard]
    texts = (folder / "transcripts.jsonl", folder / "resolution.json", folder / "origins.jsonl")
    texts[2].touch()
    write_records(texts[0], [Transcript(said.id, said.speaker, "") for said in shard])
    write_records(texts[1], [Resolution()])
    listed = [(f"source of {said.id}", said.speaker, "train", "") for said in shard]
    measures = {name: measure.function for name, measure in MEASURES.items()}
    stages = (folder / "features", folder / "round0", folder / "pieces")
    cut_pieces(clips, listed, AUDIO_ROOT, measures, *texts, *stages, seeds)
    return folder / "pieces"


def merge(out: Path, pieces: list[Path], corpus: Path, drop_suspect=False) -> Path:
    out.mkdir(exist_ok=True)
    export_words(AUDIO_ROOT, pieces, out / "words.jsonl")
    export_ctm(AUDIO_ROOT, pieces, out / "words.ctm")
    export_textgrids(AUDIO_ROOT, corpus, {}, pieces, [], out / "textgrids", out / "baselines")
    manifests = [out / f"{name}.jsonl.gz" for name in ("cuts", "recordings", "supervisions")]
    selection = Selection(FilterSettings(), NormalizeSettings(), drop_suspect)
    export_lhotse(selection, AUDIO_ROOT, SETTINGS, pieces, *manifests, out / "tokens.txt")
    export_kaldi(selection, AUDIO_ROOT, SETTINGS, pieces, out / "kaldi")
    export_nemo(selection, AUDIO_ROOT, pieces, out / "nemo.jsonl")
    return out


def export(folder: Path, *shards: list[Said], drop_suspect=False) -> Path:
    """Export the shards of the corpus `folder`/audio into `folder`/my results."""
    out, pieces = folder / "my results", []
    for number, shard in enumerate(shards):
        align(out / "shards" / str(number), shard)
        pieces.append(cut(out / "shards" / str(number), shard))
    return merge(out, pieces, folder / "audio", drop_suspect)


def lines_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def table_of(path: Path) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in path.read_text(encoding="utf-8").splitlines())
