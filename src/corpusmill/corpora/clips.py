"""Checking each entry's audio by its header, and describing it as a `Clip`."""

import json
import os
import shlex
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from corpusmill.corpora.entries import Entry, Source
from corpusmill.corpora.limits import MAX_UTTERANCE_HOURS
from corpusmill.formats.audio import check_segment, probe_audio
from corpusmill.formats.features import AudioInfo
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import digest, file_digest
from corpusmill.records import Clip

_ROUNDING_S = 0.01
_GUESSED_S = 10.0  # For planning, when a command's audio has no listed length.


class ClipMaker:
    """Probes all the entries' files at once, on several threads, before any is asked for."""

    def __init__(self, source: Source, entries: Sequence[Entry], *, hash_audio: bool) -> None:
        self._source = source
        self._commands: dict[str, tuple[str, str]] = {}
        paths = dict.fromkeys(entry.audio for entry in entries if not entry.command_dir)
        has_ffmpeg = bool(shutil.which("ffmpeg"))
        kind = f"audio {hash_audio=} {has_ffmpeg=}"
        self._files = source.cache.facts(kind, paths, partial(_learn, hash_audio=hash_audio))

    def clip(self, id: str, entry: Entry) -> Clip:
        """The entry's clip, or `RecordError`."""
        try:
            return self._checked(id, entry)
        except RecordError as error:
            raise RecordError(error.reason, str(error), entry.audio_source) from error

    def _checked(self, id: str, entry: Entry) -> Clip:
        if entry.offset_s < 0 or (entry.duration_s is not None and entry.duration_s <= 0):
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
        match fact := self._files[path]:
            case [content_digest, sample_rate, channels, samples]:
                info = AudioInfo(sample_rate, channels, samples)
            case [reason, detail]:
                raise RecordError(reason, detail)
            case FileNotFoundError():
                raise RecordError("missing_audio", f"{path} does not exist")
            case _:
                raise RecordError("unreadable_file", f"{path}: {fact.strerror}")
        channel = self._channel(entry) if channels > 1 else None
        check_segment(path, info, offset_s, duration_s, channel)
        rest_s = samples / sample_rate - offset_s
        if duration_s is not None and duration_s > rest_s - _ROUNDING_S:
            duration_s = None  # So a manifest that rounds the length gives the folder's features.
        return Clip(id, path, content_digest, duration_s or rest_s, offset_s, duration_s, channel)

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
        return Clip(id, command, content_digest, expected_s, *segment, is_command=True)

    def _locate(self, command: str, folder: Path) -> tuple[str, str]:
        """The command, run where the files that it names are, and a digest of those files."""
        words = _arguments(command)
        relative = [word for word in words if not word.startswith("/")]
        homes = (base for base in (folder, *folder.parents) if _files_among(relative, base))
        if home := next(homes, None):
            command = f"cd {shlex.quote(str(home))} && {command}"
        files = _files_among(words, home or folder)
        digests = self._source.cache.facts("digest", files, file_digest)
        return command, digest(json.dumps(sorted(digests.items()), default=str).encode())

    def _channel(self, entry: Entry) -> int | None:
        chosen = self._source.corpus.channel
        return chosen if entry.channel is None and chosen != "mix" else entry.channel


def _arguments(command: str) -> list[str]:
    """A command's words, with only the value of an option such as `--config=FILE`."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return [word.rpartition("=")[2] if word.startswith("-") else word for word in lexer]
    except ValueError:  # shlex knows less than bash, which will judge the command.
        return []


def _files_among(words: list[str], folder: Path) -> list[str]:
    return list(filter(os.path.isfile, (str(folder / word) for word in words)))


def _learn(path: str, hash_audio: bool) -> list[Any]:
    try:
        info = probe_audio(path)
    except RecordError as error:
        return [error.reason, str(error)]
    return [file_digest(path) if hash_audio else "", info.sample_rate, info.channels, info.samples]
