"""Settings of the cleaning of web text."""

from pydantic import Field

from corpusmill.config.base import ConfigPath, Section


class CleanSettings(Section):
    mojibake: bool = True
    """Repair text that was decoded wrongly, as `Ã©` for `é`. Cleaning is off until `text.clean` is
    `true` or a mapping of these keys, and it applies to `raw` corpora."""
    markup: bool = True
    """Remove HTML, entities and the marks of forums, wikis and Markdown, and read `.html` files."""
    addresses: bool = True
    """Write `[EMAIL]` and `[URL]` in place of each."""
    junk: bool = True
    """Drop sentences that are code, menus, numbers, repetition or damaged beyond repair."""
    boilerplate: bool = True
    """Drop sentences that recur, with at most small changes, in otherwise different documents."""
    language: bool = True
    """Drop sentences in other languages than the corpus's."""
    language_sample: ConfigPath | None = None
    """Text that shows the language to keep: a file or a folder in UTF-8, or the name of a text
    corpus, such as one of transcripts. Unset: each corpus keeps its commonest language."""
    max_dropped_share: float = Field(0.5, ge=0, le=1)
    """The build stops if cleaning would drop more than this share of a corpus's characters."""
