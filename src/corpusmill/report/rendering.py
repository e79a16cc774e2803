"""The templates, which the report and the review page share."""

import re
from functools import cache
from itertools import chain, zip_longest
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from corpusmill import wording
from corpusmill.report.direction import NOTE, by_note, direction_of

_MAX_CHARACTERS, _MAX_PROSE_CHARACTERS, _MAX_TEXT_CHARACTERS = 240, 500, 2000
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def render(template: str, **context: Any) -> str:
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
    formats = (wording.count, wording.percent, wording.duration, wording.clock, wording.size)
    templates.filters.update({function.__name__: function for function in formats})
    templates.filters.update(
        prose=_prose, to_read=_to_read, direction=direction_of, by_note=by_note
    )
    return templates


def _bounded(value: Any, most: int = _MAX_CHARACTERS) -> Any:
    """Applied to all that a template prints. Markup is ours; any other string may be a user's."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    if len(value) > most:
        value = f"{value[: most // 2]}…{value[-most // 2 :]}"
    return _CONTROL_CODES.sub("\N{REPLACEMENT CHARACTER}", value)


def _to_read(text: str) -> Markup:
    """With room for a sentence. In a script without spaces, that may be one word.

    Each note is set apart, or else right-to-left text would turn its brackets and swap two notes.
    """
    text = _bounded(text, _MAX_TEXT_CHARACTERS)
    notes = (Markup("<bdi>{}</bdi>").format(note) for note in NOTE.findall(text))
    return Markup().join(chain(*zip_longest(NOTE.split(text), notes, fillvalue="")))


def _prose(sentence: str) -> Markup:
    """One of our own sentences, with its `names` set as code."""
    return Markup(
        re.sub(
            "`(.+?)`", r"<code>\1</code>", str(escape(_bounded(sentence, _MAX_PROSE_CHARACTERS)))
        )
    )
