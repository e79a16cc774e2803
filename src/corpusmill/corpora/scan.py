"""Listing a corpus's records, and which of them are usable."""

from dataclasses import dataclass
from pathlib import Path

import soundfile

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.cache import ScanCache
from corpusmill.files import files_under
from corpusmill.records import Clip, Rejection, Utterance


@dataclass(frozen=True)
class SpeechScan:
    utterances: list[Utterance]
    rejections: list[Rejection]


def scan_speech(corpus: SpeechCorpus, cache: ScanCache) -> SpeechScan:
    utterances = []
    for audio in files_under(corpus.path):
        texts = [p for p in map(audio.with_suffix, (".txt", ".lab")) if p.exists()]
        if audio.suffix in (".wav", ".flac", ".opus") and texts:
            seconds = cache.fact("length", str(audio), lambda p: soundfile.info(p).duration)
            clip = Clip(audio.stem, str(audio), cache.content_digest(audio), seconds)
            text = " ".join(Path(texts[0]).read_text(encoding="utf-8").split())
            utterances.append(
                Utterance(clip.id, clip.id, str(audio), audio.parent.name, text, clip)
            )
    return SpeechScan(utterances, [])
