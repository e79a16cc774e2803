"""Filling the templates, within the page's size limit."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, zip_longest
from typing import NamedTuple

from markupsafe import Markup

from corpusmill import __version__
from corpusmill.config.measures import MEASURES
from corpusmill.report import charts
from corpusmill.report.attention import Notice
from corpusmill.report.figures.rejections import MAX_NAMED
from corpusmill.report.figures.resources import usage_by_target
from corpusmill.report.figures.summary import Figures
from corpusmill.report.figures.text import MorphemeSample
from corpusmill.report.rendering import render
from corpusmill.report.samples.excerpts import excerpt_of
from corpusmill.speech.segments.pieces import Piece

DETAILED_CORPORA = 8
"""Of each kind, this many corpora have sections of their own. The others have a table row."""

_SECTIONS = {
    "speech": "Speech",
    "training": "Aligner",
    "audio": "Audio",
    "datasets": "Training sets",
    "recogniser": "Recogniser",
    "tokenizers": "Tokenizers",
    "sifted": "Cleaning",
    "text": "Text",
    "vocab": "Vocabulary",
    "mlm": "Masked LM",
    "probe": "Probe",
}
_MAX_PAGE_BYTES = 9_500_000
_MAX_BYTES_WITHOUT_PLAYERS = 5_000_000
_PLAYERS_PLACE = "<!--players-->"  # One for each corpus. Escaped text cannot contain it.


@dataclass(frozen=True)
class Samples:
    """What the page shows beside its figures, by corpus."""

    worst: dict[str, list[Piece]]
    typical: dict[str, list[Piece]]
    sentences: dict[str, list[MorphemeSample]]
    items: list[MorphemeSample]
    clips: dict[tuple[str, str], str] = field(default_factory=dict)
    """Those of the recogniser's examples, by corpus and id."""


class _Player(NamedTuple):
    corpus: str
    kind: str
    html: Markup


def render_page(figures: Figures, notices: list[Notice], samples: Samples) -> bytes:
    """Every list and string on the page is bounded, and the players get the room that is left."""
    context = vars(figures) | {
        "notices": notices,
        "sections": {key: label for key, label in _SECTIONS.items() if getattr(figures, key)},
        "samples": samples,
        "charts": charts,
        "measures": MEASURES,
        "usage_by_target": usage_by_target(figures.resources),
        "version": __version__,
        "written": datetime.fromisoformat(figures.written),
    }
    for max_named in (MAX_NAMED, MAX_NAMED // 10, 3):
        page = render("page.html", **context, max_named=max_named)
        if len(page.encode()) <= _MAX_BYTES_WITHOUT_PLAYERS:
            break
    players = list(_players(samples, _MAX_PAGE_BYTES - len(page.encode())))
    for corpus in samples.worst:
        own = [player for player in players if player.corpus == corpus]
        page = page.replace(_PLAYERS_PLACE, render("players.html", players=own), 1)
    return page.encode()


def _players(samples: Samples, room_bytes: int) -> Iterator[_Player]:
    for corpus, kind, piece in _in_turns(samples):
        if excerpt := excerpt_of(piece):
            html = render("excerpt.html", **vars(excerpt))
            room_bytes -= len(html.encode())
            if room_bytes < 0:
                return
            yield _Player(corpus, kind, Markup(html))


def _in_turns(samples: Samples) -> Iterator[tuple[str, str, Piece]]:
    """Every corpus's worst piece, then a typical one of each, then each second worst, and so on."""
    queues = [
        [(corpus, kind, piece) for piece in pieces]
        for kind, corpora in (("worst", samples.worst), ("typical", samples.typical))
        for corpus, pieces in corpora.items()
    ]
    return filter(None, chain.from_iterable(zip_longest(*queues)))
