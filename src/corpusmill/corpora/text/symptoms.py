"""Whether text needs cleaning, by the starts of its files."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from corpusmill.config.text.cleaning import CleanSettings
from corpusmill.corpora.files.lines import READ_ERRORS, open_bytes, parse_json_object
from corpusmill.errors import UserError
from corpusmill.formats.plain_text import encoding_of
from corpusmill.wording import percent
from corpusmill.workflow.planning.cache import ScanCache

_FILES = 16
_HEAD_BYTES = 1 << 16
_NOTABLE_SHARE = 0.01
_FAULTS = {"markup": "markup", "mojibake": "mojibake", "addresses": "e-mail addresses or URLs"}


def describe_symptoms(paths: Sequence[str], encoding: str, cache: ScanCache) -> str:
    """Such as `markup in 40% of the sampled lines`, or nothing if the text looks clean."""
    sample = paths[:: len(paths) // _FILES + 1]
    counts: Counter[str] = Counter()
    for fact in cache.facts(f"symptoms {encoding}", sample, partial(_count, encoding)).values():
        counts.update(fact if isinstance(fact, dict) else {})
    shares = {name: counts[key] / max(1, counts["lines"]) for key, name in _FAULTS.items()}
    found = [f"{name} in {percent(s)}" for name, s in shares.items() if s >= _NOTABLE_SHARE]
    return f"{' and '.join(found)} of the sampled lines" if found else ""


def _count(encoding: str, path: str) -> dict[str, int]:
    from corpusmill.corpora.text.repair import Repairer  # Only a changed file is worth the import.

    repairer, lines = Repairer(CleanSettings()), []
    with suppress(*READ_ERRORS, UnicodeError), open_bytes(path) as file:
        head = file.read(_HEAD_BYTES)
        lines = head.decode(encoding_of(head, encoding), "ignore").lstrip("\ufeff").split("\n")
    for line in filter(str.strip, lines):
        with suppress(UserError):
            if line.lstrip().startswith("{"):
                record = parse_json_object(line, path, encoding)
                line = str(next((v for key, v in record.items() if key.lower() == "text"), ""))
        repairer.repair(line)
        repairer.counts["lines"] += 1
    return dict(repairer.counts)
