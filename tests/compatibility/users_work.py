"""Corrections and decisions, made in a release's build as its users would make them."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

from tests.documents.writing import elan_annotations, praat, praat_tiers
from tests.support import BIN


def move_word_boundary(path: Path) -> list[list]:
    """The one after a TextGrid's second word. Returns the two words that it changes."""
    tiers = {name: [*map(list, rows)] for name, rows in praat_tiers(path).items()}
    words = tiers["words"]
    words[1][1] = words[2][0] = round(words[1][1] + 0.0312, 6)
    praat(path, tiers, max(row[1] for rows in tiers.values() for row in rows))
    return words[1:3]


def move_first_start(path: Path) -> list[list]:
    """Likewise, for the first word of an ELAN file."""
    attributes, (start_ms, end_ms), word = elan_annotations(path)["words"][0]
    slot = f'"{attributes["TIME_SLOT_REF1"]}" TIME_VALUE="'
    path.write_text(path.read_text().replace(f"{slot}{start_ms}", f"{slot}{start_ms + 17}"))
    return [[(start_ms + 17) / 1000, end_ms / 1000, word]]


class ReviewPage:
    def __init__(self, address: str) -> None:
        self.address = address
        self._origin, _, self._token = address.partition("/?")
        self._origin = self._origin.rstrip("/")

    def decide(self, phrase: str, decision: str, old: str = "", new: str = "") -> None:
        """On the one row that a search finds. To retype is to put `new` in place of `old`."""
        (row,) = self._ask(f"rows?q={phrase.replace(' ', '+')}")["rows"]
        text = self._ask(f"rows/{row['key']}")["text"].replace(old, new) if new else ""
        self._ask(f"rows/{row['key']}/decisions", {"decision": decision, "new_text": text})

    def _ask(self, path: str, body: dict | None = None) -> dict:
        data, headers = body and json.dumps(body).encode(), {"Origin": self._origin}
        url = f"{self._origin}/api/{path}{'&' if '?' in path else '?'}{self._token}"
        return json.load(urlopen(Request(url, data, headers)))


@contextmanager
def reviewing(results: Path, **options) -> Iterator[ReviewPage]:
    command = [BIN / "corpusmill", "review", results]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield ReviewPage(re.search(r"http://\S+", server.stdout.readline())[0])
        finally:
            server.terminate()
