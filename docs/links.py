"""For MkDocs. The site has only docs/, so a link to the rest of a checkout shows its path."""

import re


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(r"\[[^\]]+\]\(\.\./([^)]+)\)", r"`\1`", markdown)
