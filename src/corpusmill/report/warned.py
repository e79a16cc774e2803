"""The warnings of the jobs that a report rests on. The terminal reads the same receipts."""

import re
from collections.abc import Iterable, Iterator

from corpusmill.report.attention import Notice
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import Receipt, read_receipt

_SECTION_OF_TARGET = dict.fromkeys(("features", "words", "egs", "splice"), "speech")
_NEXT_SENTENCE = re.compile(r"(?<=\.) (?=[A-Z])")


def warned(planned: Iterable[str], receipts: Iterable[Receipt]) -> list[Notice]:
    """Each different warning of the plan and the jobs. Its first sentence is the finding."""
    sections = dict.fromkeys(planned, "")
    for receipt in receipts:
        section = _SECTION_OF_TARGET.get(receipt.target, receipt.target)
        section = "training" if receipt.job == "train_aligner" else section
        sections |= dict.fromkeys(receipt.warnings, section)
    return [
        Notice("warning", section, None, finding, "".join(advice))
        for warning, section in sections.items()
        for finding, *advice in [_NEXT_SENTENCE.split(warning, maxsplit=1)]
    ]


def receipts_beneath(job: str, layout: Layout) -> Iterator[Receipt]:
    """Of all that a job follows. Any other receipt may be left from an earlier config."""
    names, seen = [job], {job}
    for name in names:
        if receipt := read_receipt(layout.receipt(name)):
            names += sorted(receipt.after.keys() - seen)
            seen.update(receipt.after)
            if name != job:
                yield receipt
