"""Finding the recording of a document that has another name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from corpusmill.corpora.documents.reading import SUBTITLE_SUFFIXES
from corpusmill.formats.annotations.elan.media import Link
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.workflow.planning import reads

# As in talk.en-GB.vtt, talk.English.srt and talk.en.sdh.srt.
_LANGUAGE = re.compile(r"\.(?:[A-Za-z]{2,3}(?:[-_]\w+)*|[A-Z][a-z]+)(?i:\.(?:sdh|cc|hi|default))?$")


class UnpairedAudio:
    """A corpus's audio files that have no transcript of their own name."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_stem[_stem(path)].append(path)

    def of(self, document: str, links: list[Link]) -> list[str]:
        """Those that it links to, the best first. Subtitles have a language in their name."""
        folder = document.rpartition("/")[0]
        if document.lower().endswith(SUBTITLE_SUFFIXES):
            return self._beside(folder, without_language(_stem(document)))
        found: list[str] = []
        for link in links:
            paths = (path for path in link.paths(folder) if path.lower().endswith(AUDIO_SUFFIXES))
            # A link from another computer leads nowhere, but its name may be in the corpus.
            namesakes = self._by_stem[_stem(link.name)]
            found += (
                [*filter(reads.is_file, paths)][:1]
                or self._beside(folder, _stem(link.name))
                or (namesakes if len(namesakes) == 1 else [])
            )
        return sorted(found, key=lambda path: AUDIO_SUFFIXES.index(path[path.rfind(".") :].lower()))

    def _beside(self, folder: str, stem: str) -> list[str]:
        return [path for path in self._by_stem[stem] if path.rpartition("/")[0] == folder]


def without_language(stem: str) -> str:
    return _LANGUAGE.sub("", stem)


def _stem(path: str) -> str:
    return unicodedata.normalize("NFC", PurePosixPath(path).stem)
