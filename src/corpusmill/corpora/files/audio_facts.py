"""What planning learns by listening to a recording, remembered for as long as it is unchanged."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from corpusmill.formats.audio.files import audio_file
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import digest
from corpusmill.workflow.planning.cache import ScanCache

T = TypeVar("T")


def audio_fact(cache: ScanCache, audio: str, listen: Callable[..., T], *arguments: Any) -> T | None:
    """`listen(AudioFile, *arguments)`, all plain JSON. None if the audio has a fault.

    The check of its clips names that fault.
    """

    def learn(path: str) -> T | None:
        try:
            with audio_file(path, path) as file:
                return listen(file, *arguments)
        except RecordError:
            return None

    kind = f"{listen.__name__} {digest(json.dumps(arguments).encode())}"
    found = cache.facts(kind, [audio], learn)[audio]
    return None if isinstance(found, OSError) else found
