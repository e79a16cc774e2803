"""Writing small corpora in each format, and scanning them."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.speech.scan import scan_speech
from corpusmill.workflow.planning.cache import ScanCache

RATE = 16000


class Said(NamedTuple):
    id: str
    speaker: str
    text: str
    audio: Path

    @property
    def seconds(self):
        return soundfile.info(self.audio).duration


def noise(seconds=1.0, rate=RATE, channels=1, seed=0):
    samples = np.random.default_rng(seed).integers(-8000, 8000, (round(seconds * rate), channels))
    return samples / 32768


def write_audio(path, seconds=1.0, channels=1, seed=0) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, noise(seconds, channels=channels, seed=seed), RATE)
    return path


def write(path, content, encoding="utf-8") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def write_pair(folder, stem, text="some words", seconds=1.0):
    write_audio(folder / f"{stem}.wav", seconds)
    write(folder / f"{stem}.txt", text)


def write_json_lines(path, objects) -> Path:
    return write(path, "".join(json.dumps(item) + "\n" for item in objects))


def scan(path, format="folder", cache=None, **settings):
    return scan_speech(SpeechCorpus(path=path, format=format, **settings), cache or ScanCache())


def texts(found):
    return {utterance.id: utterance.text.replace("\n", " ") for utterance in found.utterances}


def reasons(found):
    return sorted((rejection.id, rejection.reason) for rejection in found.rejections)


def recording(id, audio, channels=(0,)):
    source = {"type": "file", "channels": list(channels), "source": str(audio)}
    return {"id": id, "sources": [source], "sampling_rate": RATE}


def supervision(id, recording_id, start, duration, text="some words", **more):
    times = {"start": start, "duration": duration}
    return {"id": id, "recording_id": recording_id, "channel": 0, "text": text} | times | more


def as_librispeech(folder, corpus):
    for one in corpus:
        chapter = folder / one.speaker / "1"
        write(chapter / one.audio.name, one.audio.read_bytes())
        with (chapter / f"{one.speaker}-1.trans.txt").open("a", encoding="utf-8") as file:
            file.write(f"{one.id} {one.text}\n")
    return folder


def as_lhotse(folder, corpus):
    recordings = [recording(one.id, one.audio) for one in corpus]
    supervisions = [
        supervision(one.id, one.id, 0, one.seconds, one.text, speaker=one.speaker) for one in corpus
    ]
    write_json_lines(folder / "recordings.jsonl", recordings)
    write_json_lines(folder / "supervisions.jsonl", supervisions)
    return folder


def as_kaldi(folder, corpus):
    write(folder / "wav.scp", "".join(f"{one.id} {one.audio}\n" for one in corpus))
    write(folder / "text", "".join(f"{one.id} {one.text}\n" for one in reversed(corpus)))
    write(folder / "utt2spk", "".join(f"{one.id}\t{one.speaker}\n" for one in corpus))
    write(folder / "segments", "".join(f"{o.id} {o.id} 0.00 {o.seconds:.2f}\n" for o in corpus))
    return folder


def as_commonvoice(folder, corpus):
    rows = ["client_id\tpath\tsentence\tup_votes\tage"]
    for one in corpus:
        write(folder / "rw" / "clips" / one.audio.name, one.audio.read_bytes())
        rows.append(f"{one.speaker}\t{one.audio.name}\t{one.text}\t2\t")
    write(folder / "rw" / "validated.tsv", "\n".join(rows))
    write(folder / "rw" / "train.tsv", "\n".join(rows[:2]))
    return folder


def as_nemo(folder, corpus):
    return write_json_lines(
        folder / "manifest.json",
        (
            {"audio_filepath": str(one.audio), "duration": round(one.seconds, 2), "text": one.text}
            for one in corpus
        ),
    )


def as_table(folder, corpus):
    with write(folder / "metadata.csv", "").open("w", encoding="utf-8-sig", newline="") as file:
        rows = ((one.audio, one.text, one.speaker) for one in corpus)
        csv.writer(file).writerows([("file_name", "transcription", "speaker_id"), *rows])
    return folder


WRITERS = {
    "librispeech": as_librispeech,
    "lhotse": as_lhotse,
    "kaldi": as_kaldi,
    "commonvoice": as_commonvoice,
    "nemo": as_nemo,
    "table": as_table,
}
