"""Pairing a corrected file with its recording."""

import re
import unicodedata
from bisect import insort
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, takewhile

from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.errors import UserError
from corpusmill.formats.annotations.baselines import output_stem
from corpusmill.records import Document, Utterance
from corpusmill.wording import first_few
from corpusmill.workflow.planning.cache import ScanCache


@dataclass(eq=False)
class CorpusRecording:
    corpus: str
    audio: str
    digest: str
    name: str
    """Its path without the extension or, if a command gives it, its first utterance's id."""
    utterances: list[Utterance] = field(default_factory=list)
    shards: set[str] = field(default_factory=set)

    @property
    def document(self) -> Document | None:
        return self.utterances[0].document


class RecordingIndex:
    """It loads only the shards that have a recording which is asked for."""

    def __init__(self, shards: Mapping[str, list[SpeechShard]], cache: ScanCache) -> None:
        self._corpora, self._cache = shards, cache
        self._loaded: set[tuple[str, str]] = set()
        self._by_audio: dict[tuple[str, str], CorpusRecording] = {}
        self._by_key: dict[str, dict[CorpusRecording, None]] = defaultdict(dict)
        self._asked: set[str] = set()

    def all_of(self, corpus: str) -> list[CorpusRecording]:
        for shard in self._corpora[corpus]:
            self._load(shard)
        return [recording for recording in self._by_audio.values() if recording.corpus == corpus]

    def find(self, name: str, digest: str = "", aliases: Sequence[str] = ()) -> CorpusRecording:
        """By the same audio, and by the most folders in common. A first folder may name a corpus.

        Raises `UserError` unless one recording fits best.
        """
        corpus, _, rest = name.partition("/")
        corpus, name = (corpus, rest) if rest and corpus in self._corpora else ("", name)
        if len(sure := self._in_named_folder(corpus, name, digest)) == 1:
            return sure[0]
        groups = [self._with(stem_key(one)) for one in (name, *aliases)]
        found = [[r for r in group if corpus in ("", r.corpus)] for group in groups]
        found[0] = [r for r in found[0] if r.digest == digest or not self._is_elsewhere(r, name)]
        same = (r for r in ([] if any(found) else self._with(digest)) if corpus in ("", r.corpus))
        if not (candidates := next(filter(None, found), [*same])):
            raise UserError("no usable recording has its name")

        def fit(recording: CorpusRecording) -> tuple[bool, int]:
            pairs = zip(_parts(recording.name), _parts(name), strict=False)
            return recording.digest == digest, len([*takewhile(lambda p: p[0] == p[1], pairs)])

        best = max(map(fit, candidates))
        first, *others = (recording for recording in candidates if fit(recording) == best)
        if others:
            names = first_few(f"{r.name} in {r.corpus}" for r in (first, *others))
            raise UserError(f"it may be for {names}. Put it in folders named as theirs are")
        return first

    def _in_named_folder(self, corpus: str, name: str, digest: str) -> list[CorpusRecording]:
        """Those that no other can outdo, found without going through all that have the name."""
        key = _folder_key(name) + stem_key(name)
        near = self._with(key) if "/" in key else []
        return [r for r in near if corpus in ("", r.corpus) and digest in ("", r.digest)]

    def _is_elsewhere(self, recording: CorpusRecording, name: str) -> bool:
        """Whether the name's folder is one of the corpus's, but not the recording's."""
        shards = self._homes.get(folder := _folder_key(name), ())
        is_known = folder and any(shard.corpus == recording.corpus for shard in shards)
        return bool(is_known) and _folder_key(recording.name) not in ("", folder)

    def _with(self, key: str) -> list[CorpusRecording]:
        """Those with this digest, or this `stem_key` with or without its folder."""
        if key in self._asked:
            return [*self._by_key[key]]
        self._asked.add(key)
        for shard in self._homes.get(key, ()) if key else ():
            self._load(shard)
        for recording in [*self._by_key[key]]:  # A command's utterances share only their digest.
            for shard in self._homes[recording.digest] if "/" not in recording.name else ():
                self._load(shard)
        return [*self._by_key[key]]

    @cached_property
    def _homes(self) -> dict[str, list[SpeechShard]]:
        homes = defaultdict(list)
        for shard in chain(*self._corpora.values()):
            for key in shard.fact(self._cache, _keys):
                homes[key].append(shard)
        return homes

    def _load(self, shard: SpeechShard) -> None:
        if (shard.corpus, shard.name) in self._loaded:
            return
        self._loaded.add((shard.corpus, shard.name))
        for utterance in shard.load():
            clip, name = utterance.clip, _name(utterance)
            audio = clip.path if clip.speed == 1 else f"{clip.path} {clip.speed}"
            if not (recording := self._by_audio.get((shard.corpus, audio))):
                recording = CorpusRecording(shard.corpus, audio, clip.digest, name)
                self._by_audio[shard.corpus, audio] = recording
                self._by_key[clip.digest][recording] = None
            for key in (stem_key(name), _folder_key(name) + stem_key(name)):
                self._by_key[key][recording] = None
            if not recording.utterances or clip.offset_s < recording.utterances[0].clip.offset_s:
                recording.name = name
            insort(recording.utterances, utterance, key=lambda u: (u.clip.offset_s, u.id))
            recording.shards.add(shard.name)


def _keys(utterances: list[Utterance]) -> list[str]:
    names, digests = [*map(_name, utterances)], (u.clip.digest for u in utterances)
    parts = zip(map(_folder_key, names), map(stem_key, names), strict=True)
    return [
        *dict.fromkeys(chain(*((folder, stem, folder + stem) for folder, stem in parts), digests))
    ]


def _folder_key(name: str) -> str:
    return "".join(f"{folder}/" for folder in _parts(name)[1:2])


def _name(utterance: Utterance) -> str:
    clip = utterance.clip
    is_file = not clip.is_command and clip.speed == 1
    return re.sub(r"\.[^./]*$", "", clip.path) if is_file else utterance.id


def stem_key(name: str) -> str:
    """Praat offers to save `day 1.wav`'s TextGrid as `day_1.TextGrid`."""
    return re.sub(r"[^\w-]", "_", _parts(name)[0].lower())


def endings(name: str) -> list[tuple[str, ...]]:
    """The file's name alone, and then with one more of its folders each time."""
    parts = _parts(name)
    return [tuple(parts[: number + 1]) for number in range(len(parts))]


def _parts(name: str) -> list[str]:
    """From the last."""
    *folders, stem = name.split("/")
    return [unicodedata.normalize("NFC", part) for part in (output_stem(stem), *folders[::-1])]
