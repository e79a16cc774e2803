"""Filling the templates, within the page's size limit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from corpusmill import __version__, wording
from corpusmill.report import charts
from corpusmill.report.attention import Notice
from corpusmill.report.excerpts import excerpt_of
from corpusmill.report.figures import Figures
from corpusmill.report.resources import usage_by_target
from corpusmill.report.speech import name_of
from corpusmill.report.text import Passage
from corpusmill.speech.export.pieces import Piece

DETAILED_CORPORA = 8
"""Of each kind, this many corpora have sections of their own. The others have a table row."""

_MAX_PAGE_BYTES = 9_500_000
_PLAYERS_PLACE = "<!--players-->"  # One for each corpus. Escaped text cannot contain it.
_MAX_CHARACTERS = 240
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Samples:
    """What the page shows beside its figures, by corpus."""

    worst: dict[str, list[Piece]]
    typical: dict[str, list[Piece]]
    sentences: dict[str, list[Passage]]
    items: list[Passage]


class _Player(NamedTuple):
    corpus: str
    kind: str
    html: Markup


def render_page(figures: Figures, notices: list[Notice], samples: Samples) -> bytes:
    """Every list and string on the page is bounded, and the players get the room that is left."""
    page = _render(
        "page.html",
        **vars(figures),
        notices=notices,
        samples=samples,
        usage_by_target=usage_by_target(figures.resources),
        version=__version__,
    )
    players = list(_players(samples, _MAX_PAGE_BYTES - len(page.encode())))
    for corpus in samples.worst:
        own = [player for player in players if player.corpus == corpus]
        page = page.replace(_PLAYERS_PLACE, _render("players.html", players=own), 1)
    return page.encode()


def _render(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("corpusmill.report"),
        autoescape=True,
        finalize=_bounded,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats = (
        wording.count,
        wording.percent,
        wording.duration,
        wording.clock,
        wording.size,
        name_of,
    )
    templates.filters.update({function.__name__: function for function in formats}, prose=_prose)
    templates.globals["charts"] = charts
    return templates


def _players(samples: Samples, room_bytes: int) -> Iterator[_Player]:
    for corpus, kind, piece in _in_turns(samples):
        if excerpt := excerpt_of(piece):
            html = _render("excerpt.html", **vars(excerpt))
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


def _bounded(value: Any) -> Any:
    """Applied to all that a template prints. Markup is ours; any other string may be a user's."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    if len(value) > _MAX_CHARACTERS:
        value = f"{value[: _MAX_CHARACTERS // 2]}…{value[-_MAX_CHARACTERS // 2 :]}"
    return _CONTROL_CODES.sub("\N{REPLACEMENT CHARACTER}", value)


def _prose(sentence: str) -> Markup:
    """One of our own sentences, with its `names` set as code."""
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(sentence))))
