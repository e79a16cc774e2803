"""Pairing a corrected file with its recording."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from corpusmill.corpora.speech.scan import SpeechScan
from corpusmill.errors import UserError
from corpusmill.records import Utterance
from corpusmill.wording import first_few


@dataclass(eq=False)
class Recording:
    corpus: str
    audio: str
    digest: str
    name: str
    """Its path without the extension or, if a command gives it, its first utterance's id."""
    utterances: list[Utterance] = field(default_factory=list)

    def ends_with(self, name: str) -> bool:
        return _parts(self.name)[: len(_parts(name))] == _parts(name)


class Recordings:
    def __init__(self, scans: Mapping[str, SpeechScan]) -> None:
        self.by_audio: dict[tuple[str, str], Recording] = {}
        self._by_stem: dict[str, list[Recording]] = defaultdict(list)
        self._by_digest: dict[str, list[Recording]] = defaultdict(list)
        self._corpora = scans.keys()
        for corpus, scan in scans.items():
            for utterance in scan.utterances:
                self._of(corpus, utterance).utterances.append(utterance)

    def find(self, name: str, digest: str = "", aliases: Sequence[str] = ()) -> Recording:
        """By the same audio, and by the most folders in common. A first folder may name a corpus.

        Raises `UserError` unless one recording fits best.
        """
        corpus, _, rest = name.partition("/")
        corpus, name = (corpus, rest) if rest and corpus in self._corpora else ("", name)
        groups = [self._by_stem[stem_key(one)] for one in (name, *aliases)]
        found = [[r for r in group if corpus in ("", r.corpus)] for group in groups]
        same = [r for r in self._by_digest[digest] if corpus in ("", r.corpus)]
        if not (candidates := next(filter(None, [*found, same]), None)):
            raise UserError("no usable recording has its name")

        def fit(recording: Recording) -> tuple[bool, int]:
            pairs = zip(_parts(recording.name), _parts(name), strict=False)
            return recording.digest == digest, len([*takewhile(lambda p: p[0] == p[1], pairs)])

        best = max(map(fit, candidates))
        first, *others = (recording for recording in candidates if fit(recording) == best)
        if others:
            names = first_few(f"{r.name} in {r.corpus}" for r in (first, *others))
            raise UserError(f"it may be for {names}. Put it in folders named as theirs are")
        return first

    def _of(self, corpus: str, utterance: Utterance) -> Recording:
        clip = utterance.clip
        audio = clip.path if clip.speed == 1 else f"{clip.path} {clip.speed}"
        if not (recording := self.by_audio.get((corpus, audio))):
            is_file = not clip.is_command and clip.speed == 1
            name = re.sub(r"\.[^./]*$", "", clip.path) if is_file else utterance.id
            recording = self.by_audio[corpus, audio] = Recording(corpus, audio, clip.digest, name)
            self._by_stem[stem_key(name)].append(recording)
            self._by_digest[clip.digest].append(recording)
        return recording


def stem_key(name: str) -> str:
    """Praat offers to save `day 1.wav`'s TextGrid as `day_1.TextGrid`."""
    return re.sub(r"[^\w-]", "_", unicodedata.normalize("NFC", name.rpartition("/")[2]).lower())


def _parts(name: str) -> list[str]:
    """From the last."""
    return unicodedata.normalize("NFC", name).split("/")[::-1]
