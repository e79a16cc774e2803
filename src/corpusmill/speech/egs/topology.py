"""The aligner's pdfs in the files from which Kaldi makes an acoustic model.

Each variant of a sound is a phone, so the tree needs no context, and its leaves are the pdfs.
"""

import logging
from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.formats.symbols import write_symbols
from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS, STATES, Inventory
from corpusmill.speech.align.hmm.header import read_header
from corpusmill.speech.align.hmm.languages import for_language

log = logging.getLogger(__name__)

_STAY = 0.75  # As Kaldi's own recipes start.


def write_topology(
    aligner: Path, language: str, phones_out: Path, topo_out: Path, tree_out: Path
) -> None:
    header = read_header(for_language(aligner, language))
    names = TypeAdapter(Inventory).validate_python(header["inventory"]).pdf_names
    variants = [name.removesuffix("_0") for name in names[SHARED_PDFS::STATES]]
    write_symbols(phones_out, ["<eps>", *names[:SHARED_PDFS], *variants])
    phones = [range(pdf, pdf + 1) for pdf in range(SHARED_PDFS)]
    phones += [range(pdf, pdf + STATES) for pdf in range(SHARED_PDFS, len(names), STATES)]
    topo_out.write_text(_topology(phones), encoding="utf-8")
    tree_out.write_text(_tree(phones), encoding="utf-8")
    log.info("Described %d pdfs as %d phones.", len(names), len(phones))


def _topology(phones: list[range]) -> str:
    """`phones` has the pdfs of each. Kaldi numbers them from 1."""
    lines = ["<Topology>"]
    for states in sorted(set(map(len, phones))):
        ids = (number for number, pdfs in enumerate(phones, 1) if len(pdfs) == states)
        lines += ["<TopologyEntry>", f"<ForPhones> {' '.join(map(str, ids))} </ForPhones>"]
        lines += [
            f"<State> {state} <PdfClass> {state} <Transition> {state} {_STAY} "
            f"<Transition> {state + 1} {1 - _STAY} </State>"
            for state in range(states)
        ]
        lines += [f"<State> {states} </State>", "</TopologyEntry>"]
    return "\n".join([*lines, "</Topology>\n"])


def _tree(phones: list[range]) -> str:
    """A table on the phone, which is key 0, of tables on the pdf class, which is key -1."""

    def table(key: int, entries: Iterable[str], separator: str) -> str:
        listed = list(entries)
        return f"TE {key} {len(listed)} ( {separator.join(listed)} )"

    states = (table(-1, (f"CE {pdf}" for pdf in pdfs), " ") for pdfs in phones)
    root = table(0, ["NULL", *states], "\n")
    return f"ContextDependency 1 0 ToPdf {root}\nEndContextDependency\n"
