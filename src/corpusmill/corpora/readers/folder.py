"""Audio files, each beside a transcript of the same name. The subfolder names the speaker."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from corpusmill.corpora.entries import Entry, Listing, Source
from corpusmill.corpora.limits import MAX_LINE_CHARACTERS
from corpusmill.corpora.lines import check_decoded, encoding_advice
from corpusmill.corpora.readers.textgrid import read_turns
from corpusmill.corpora.walk import best_files, is_notice
from corpusmill.errors import UserError
from corpusmill.formats.audio_files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection

# A TextGrid beside a plain transcript is most often an earlier alignment, so it comes last.
TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".textgrid")
_TIMIT_SAMPLES = re.compile(r"\A\d+ \d+ ")  # TIMIT opens a transcript with its sample range.


class _Pair(NamedTuple):
    stem: str
    subfolder: str
    audio: str
    transcript: str
    is_timit: bool


def read_folder(source: Source) -> Listing:
    root, encoding = source.corpus.path, source.corpus.encoding
    if not root.is_dir():
        raise UserError(f"{root} is a file, and a `folder` corpus is a folder of recordings.")
    pairs = []
    for folder, names in source.walk():
        for found in _pair_files(folder, folder[len(str(root)) :].lstrip("/"), names):
            if isinstance(found, Rejection):
                yield found
            else:
                pairs.append(found)
    paths = [pair.transcript for pair in pairs]
    facts = source.cache.facts(f"transcript {encoding}", paths, partial(_learn, encoding=encoding))
    for pair in pairs:
        yield from _entries(pair, facts[pair.transcript])


def _pair_files(folder: str, subfolder: str, names: list[str]) -> Iterator[_Pair | Rejection]:
    recordings, spares = best_files(names, AUDIO_SUFFIXES)
    transcripts, _ = best_files(names, TRANSCRIPT_SUFFIXES)
    is_timit = any(name.endswith((".WRD", ".wrd")) for name in names)
    for stem, name in recordings.items():
        path = f"{folder}/{name}"
        if not path.isascii() and re.search("[\udc80-\udcff]", path):
            yield Rejection(stem, path, "bad_encoding", "the file's name is not UTF-8; rename it")
        elif stem in transcripts:
            written_stem = name.rpartition(".")[0]
            yield _Pair(written_stem, subfolder, path, f"{folder}/{transcripts[stem]}", is_timit)
        else:
            detail = "no .txt, .lab or .TextGrid file has this name"
            yield Rejection(stem, path, "missing_transcript", detail)
    for stem, name in spares:
        yield Rejection(stem, f"{folder}/{name}", "duplicate_id", f"{recordings[stem]} is used")
    for stem, name in transcripts.items():
        if stem not in recordings and not is_notice(name):
            yield Rejection(
                stem, f"{folder}/{name}", "missing_audio", "no audio file has this name"
            )


def _learn(path: str, encoding: str) -> Any:
    """A plain transcript's text, a TextGrid's turns, or why the file has neither."""
    try:
        if path.lower().endswith(".textgrid"):
            return read_turns(path, encoding)
        with Path(path).open(encoding=encoding) as file:
            text = file.read(MAX_LINE_CHARACTERS + 1)
        if len(text) > MAX_LINE_CHARACTERS:
            detail = f"the file has over {MAX_LINE_CHARACTERS:,} characters"
            raise RecordError("transcript_too_long", detail)
        check_decoded(text, path, encoding)
        return text.strip("\ufeff\x1a\n ")
    except UnicodeError:
        return {"reason": "bad_encoding", "detail": encoding_advice(path, encoding)}
    except RecordError as error:
        return {"reason": error.reason, "detail": str(error)}


def _entries(pair: _Pair, fact: Any) -> Listing:
    stem, subfolder, audio, transcript, is_timit = pair
    long_id = f"{subfolder}/{stem}" if subfolder else stem
    if isinstance(fact, str):
        text = _TIMIT_SAMPLES.sub("", fact) if is_timit else fact
        yield Entry(stem, transcript, subfolder, text, audio, long_id=long_id)
    elif isinstance(fact, OSError):
        yield Rejection(stem, transcript, "unreadable_file", fact.strerror or str(fact))
    elif isinstance(fact, dict):
        yield Rejection(stem, transcript, **fact)
    elif not fact:
        yield Entry(stem, transcript, subfolder, "", audio, long_id=long_id)
    else:
        for speaker, start_s, duration_s, text in fact:
            turn = _turn_suffix(speaker, start_s) if len(fact) > 1 else ""
            entry = Entry(stem + turn, transcript, speaker or subfolder, text, audio)
            yield replace(entry, offset_s=start_s, duration_s=duration_s, long_id=long_id + turn)


def _turn_suffix(speaker: str, start_s: float) -> str:
    milliseconds = f"{start_s * 1000:08.0f}"
    return f"-{speaker}-{milliseconds}" if speaker else f"-{milliseconds}"
