"""The table of alignment methods."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

METHODS = {
    "hmm": None,
    "ctc": "corpusmill.speech.align.pretrained.ctc.method",
    "transducer": "corpusmill.speech.align.pretrained.transducer.method",
    "given": "corpusmill.speech.align.pretrained.given",
}
"""The module of each method's `METHOD`. The HMM has none, because the others only seed it."""

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[*METHODS]


def seeding_method(name: str) -> Any:
    """The `Method` of that name, or None for the HMM."""
    module = METHODS[name]
    return import_module(module).METHOD if module else None
