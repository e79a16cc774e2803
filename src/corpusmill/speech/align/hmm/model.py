"""The aligner, and the folder that holds it.

aligner.json           the inventory, the symbols, and the features that it expects
aligner.safetensors    Gaussians and transitions
lexicon.json           the pronunciations, if it was trained with any
pdfs.txt               `name number` lines
history.json           the training curve
"""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_json
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from corpusmill.config.features import FeatureSettings
from corpusmill.errors import UserError
from corpusmill.files import read_json, write_json
from corpusmill.formats.symbols import write_symbols
from corpusmill.speech.align.hmm.gmm import Mixtures
from corpusmill.speech.align.hmm.header import HEADER, VERSION, read_header
from corpusmill.speech.align.hmm.inventory import Inventory
from corpusmill.speech.align.hmm.lexicon import Lexicon
from corpusmill.speech.align.hmm.search import Reals


@dataclass(frozen=True)
class Acoustics:
    """What training estimates."""

    inventory: Inventory
    mixtures: Mixtures
    transitions: Reals
    """The probability of each of `graph.MOVES`, for each pdf."""


@dataclass(frozen=True)
class Aligner:
    acoustics: Acoustics
    typical_misfit: float
    """Of the transcripts that it was trained on. See `confidence`."""
    symbols: list[str]
    """Of token alignments, by id."""
    lexicon: Lexicon
    features: FeatureSettings

    @property
    def num_pdfs(self) -> int:
        return self.acoustics.inventory.num_pdfs

    @cached_property
    def symbol_ids(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    def save(self, folder: Path) -> None:
        folder.mkdir()
        inventory = self.acoustics.inventory
        header = {
            "version": VERSION,
            "features": self.features.model_dump(),
            "typical_misfit": self.typical_misfit,
            "symbols": self.symbols,
            "inventory": asdict(inventory),
        }
        write_json(folder / HEADER, header)
        arrays = asdict(self.acoustics.mixtures) | {"transitions": self.acoustics.transitions}
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        (folder / "aligner.safetensors").write_bytes(save(contiguous))
        (folder / "lexicon.json").write_bytes(to_json(self.lexicon))
        write_symbols(folder / "pdfs.txt", inventory.pdf_names)

    @classmethod
    def load(cls, folder: Path) -> "Aligner":
        header = read_header(folder)
        try:
            arrays = load_file(folder / "aligner.safetensors")
            inventory = TypeAdapter(Inventory).validate_python(header["inventory"])
            mixtures = Mixtures(arrays["weights"], arrays["means"], arrays["variances"])
            return cls(
                Acoustics(inventory, mixtures, arrays["transitions"]),
                header["typical_misfit"],
                header["symbols"],
                read_json(folder / "lexicon.json"),
                FeatureSettings(**header["features"]),
            )
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise UserError(
                f"The aligner in {folder} is damaged ({error}). Copy the whole folder again."
            ) from error
