"""Checking each entry's audio by its header, and describing it as a `Clip`."""

import json
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from corpusmill.corpora.limits import MAX_UTTERANCE_HOURS
from corpusmill.corpora.speech.entries import Entry, Source
from corpusmill.formats.audio.commands import command_words
from corpusmill.formats.audio.decoding import at_speed, check_segment, probe_audio
from corpusmill.formats.features import AudioInfo
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import digest, file_digest
from corpusmill.records import Clip
from corpusmill.workflow.planning import reads

_ROUNDING_S = 0.01
_GUESSED_S = 10.0  # For planning, when a command's audio has no listed length.


class ClipMaker:
    """Probes all the entries' files at once, on several threads, before any is asked for."""

    def __init__(self, source: Source, entries: Sequence[Entry], *, hash_audio: bool) -> None:
        self._source = source
        self._commands: dict[str, tuple[str, str]] = {}
        paths = dict.fromkeys(e.audio for e in entries if not (e.command_dir or e.cell))
        kind = f"audio {hash_audio=}"
        self._files = source.cache.facts(kind, paths, partial(learn_audio, hash_audio=hash_audio))

    def clip(self, id: str, entry: Entry) -> Clip:
        """The entry's clip, or `RecordError`."""
        try:
            return self._checked(id, entry)
        except RecordError as error:
            raise RecordError(error.reason, str(error), entry.audio_source) from error

    def _checked(self, id: str, entry: Entry) -> Clip:
        is_empty = entry.duration_s is not None and entry.duration_s + entry.margin_s <= 0
        if entry.offset_s < 0 or is_empty:
            end_s = entry.offset_s + (entry.duration_s or 0)
            raise RecordError("bad_segment", f"it runs from {entry.offset_s:g} s to {end_s:g} s")
        clip = self._of_command(id, entry) if entry.command_dir else self._of_file(id, entry)
        if clip.expected_s > MAX_UTTERANCE_HOURS * 3600:
            raise RecordError(
                "audio_too_long",
                f"{entry.audio} gives {clip.expected_s / 3600:.1f} hours in one utterance, and "
                f"the limit is {MAX_UTTERANCE_HOURS}",
            )
        return clip

    def _of_file(self, id: str, entry: Entry) -> Clip:
        path, offset_s, duration_s = entry.audio, entry.offset_s, entry.duration_s
        match entry.probed or self._files[path]:
            case [content_digest, sample_rate, channels, samples]:
                info = at_speed(AudioInfo(sample_rate, channels, samples), entry.speed)
            case [reason, detail]:
                raise RecordError(reason, detail)
            case FileNotFoundError():
                raise RecordError("missing_audio", f"{path} does not exist")
            case _:
                raise RecordError("unreadable_file", f"{path}: {self._files[path].strerror}")
        channel = self._channel(entry) if channels > 1 else None
        if entry.margin_s:
            offset_s, duration_s = _with_margin(entry, samples / info.sample_rate)
        check_segment(path, info, offset_s, duration_s, channel)
        rest_s = samples / info.sample_rate - offset_s
        if duration_s is not None and duration_s > rest_s - _ROUNDING_S:
            duration_s = None  # A rounded length means the whole file.
        segment = (offset_s, duration_s, channel)
        return Clip(
            id,
            path,
            content_digest,
            duration_s or rest_s,
            *segment,
            speed=entry.speed,
            cell=entry.cell,
        )

    def _of_command(self, id: str, entry: Entry) -> Clip:
        if not self._source.corpus.allow_commands:
            raise RecordError(
                "command_not_allowed",
                f"the audio is the output of `{entry.audio}`. If you trust the corpus, set its "
                "`allow_commands: true`.",
            )
        if entry.audio not in self._commands:
            self._commands[entry.audio] = self._locate(entry.audio, entry.command_dir or Path())
        command, content_digest = self._commands[entry.audio]
        expected_s = entry.duration_s or entry.listed_s or _GUESSED_S
        segment = (entry.offset_s, entry.duration_s, self._channel(entry))
        return Clip(
            id, command, content_digest, expected_s, *segment, is_command=True, speed=entry.speed
        )

    def _locate(self, command: str, folder: Path) -> tuple[str, str]:
        """The command, run where the files that it names are, and its digest.

        In the digest, each file stands as its content, so that moving the corpus changes nothing.
        """
        words = command_words(command)
        relative = [word for word in words if not word.startswith("/")]
        homes = (base for base in (folder, *folder.parents) if _files_among(relative, base))
        if home := next(homes, None):
            command = f"cd {shlex.quote(str(home))} && {command}"
        files = _files_among(words, home or folder)
        digests = self._source.cache.facts("digest", files.values(), file_digest)
        parts = [digests[files[word]] if word in files else word for word in words]
        return command, digest(json.dumps(parts, default=lambda error: error.errno).encode())

    def _channel(self, entry: Entry) -> int | None:
        chosen = self._source.corpus.channel
        return chosen if entry.channel is None and chosen != "mix" else entry.channel


def _with_margin(entry: Entry, length_s: float) -> tuple[float, float | None]:
    start_s = round(max(0.0, entry.offset_s - entry.margin_s), 9)
    end_s = entry.offset_s + (entry.duration_s or 0) + entry.margin_s
    return start_s, round(end_s - start_s, 9) if end_s < length_s or start_s >= length_s else None


def _files_among(words: list[str], folder: Path) -> dict[str, str]:
    """The path of each word that names a file."""
    paths = {word: str(folder / word) for word in words}
    return {word: path for word, path in paths.items() if reads.is_file(path)}


def learn_audio(path: str, hash_audio: bool) -> list[Any]:
    """A file's digest, rate, channels and samples; or the reason and detail of its rejection."""
    try:
        info = probe_audio(path)
    except RecordError as error:
        return [error.reason, str(error)]
    return [file_digest(path) if hash_audio else "", info.sample_rate, info.channels, info.samples]
