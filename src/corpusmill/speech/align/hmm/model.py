"""The aligner, and the folder that holds it.

aligner.json           the inventory, symbols and graphemes, and the features and any encoder
aligner.safetensors    the arrays of the acoustic model and of the confidence models
starter.safetensors    the starter network that it was trained with
lexicon.json           the pronunciations, if it was trained with any
pdfs.txt               `name number` lines
history.json           the training curve
languages/             the same for each further language

Version 1 has Gaussians of cepstra, and transitions. The package's starter supplies the rest.
In version 2 the starter has no slow branch.
In the files, `judgeN.` marks fold N's confidence model, `pass_mark` is its threshold, `witnesses`
are the stream weights and `habits` are the boundary offsets.
"""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_json
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.errors import UserError
from corpusmill.files import read_json, write_json
from corpusmill.formats.encoder_features import EncoderInfo
from corpusmill.formats.symbols import write_symbols
from corpusmill.speech.align.hmm.acoustics.gmm import Mixtures
from corpusmill.speech.align.hmm.acoustics.inventory import SPEECH, Inventory
from corpusmill.speech.align.hmm.acoustics.model import (
    GAUSSIAN_WEIGHT,
    STARTER_WEIGHT,
    AcousticModel,
)
from corpusmill.speech.align.hmm.features.front_end import FrontEnd
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES
from corpusmill.speech.align.hmm.features.starter import Starter
from corpusmill.speech.align.hmm.header import HEADER, VERSION, read_header
from corpusmill.speech.align.hmm.spelling.speller import Speller
from corpusmill.speech.align.hmm.timings.confidence import FOLDS, LONG_THRESHOLD, ConfidenceModel
from corpusmill.speech.align.hmm.timings.edges import BoundaryOffsets
from corpusmill.speech.align.hmm.training.em import untrained

_ARRAYS = "aligner.safetensors"
_Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class AlignerModel:
    acoustic_model: AcousticModel
    confidence_models: list[ConfidenceModel]
    """One for each fold, estimated from the other folds."""
    symbols: list[str]
    """The symbols of token alignments, by id."""
    speller: Speller
    front_end: FrontEnd
    encoder: EncoderInfo | None
    boundary_offsets: BoundaryOffsets

    @property
    def num_pdfs(self) -> int:
        return self.acoustic_model.inventory.num_pdfs

    @cached_property
    def symbol_ids(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    @cached_property
    def unadapted(self) -> "AlignerModel":
        """With the same pdfs, but scored by the starter alone, as before training."""
        features = len(self.acoustic_model.projection)
        model = untrained(self.acoustic_model.inventory, features, STARTER_WEIGHT)
        held_out = [ConfidenceModel(model, LONG_THRESHOLD)] * FOLDS
        return replace(self, acoustic_model=model, confidence_models=held_out)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        model = self.acoustic_model
        header = {
            "version": VERSION,
            "features": self.front_end.settings.model_dump(),
            "encoder": self.encoder and asdict(self.encoder),
            "pass_mark": self.confidence_models[0].threshold,
            "habits": self.boundary_offsets._asdict(),
            "symbols": self.symbols,
            "graphemes": self.speller.graphemes,
            "inventory": asdict(model.inventory),
        }
        write_json(folder / HEADER, header)
        arrays = {"projection": model.projection} | _flattened(model, "")
        for number, confidence_model in enumerate(self.confidence_models):
            arrays |= _flattened(confidence_model.model, f"judge{number}.")
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        (folder / _ARRAYS).write_bytes(save(contiguous))
        self.front_end.starter.save(folder)
        (folder / "lexicon.json").write_bytes(to_json(self.speller.lexicon))
        write_symbols(folder / "pdfs.txt", model.inventory.pdf_names)

    @classmethod
    def load(cls, folder: Path) -> "AlignerModel":
        header = read_header(folder)
        try:
            return cls._read(folder, header)
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise UserError(
                f"The aligner in {folder} is damaged ({error}). Copy the whole folder again."
            ) from error

    @classmethod
    def _read(cls, folder: Path, header: dict[str, Any]) -> "AlignerModel":
        arrays = load_file(folder / _ARRAYS)
        inventory = TypeAdapter(Inventory).validate_python(header["inventory"])
        if header["version"] == 1:
            starter, model = Starter.load(), _upgraded(arrays, inventory)
            held_out = [ConfidenceModel(model)] * FOLDS
        else:
            starter, model = Starter.load(folder), _restored(arrays, "", inventory)
            folds = [_restored(arrays, f"judge{n}.", inventory) for n in range(FOLDS)]
            held_out = [ConfidenceModel(fold, header["pass_mark"]) for fold in folds]
        front_end = FrontEnd(starter, FeatureSettings(**header["features"]))
        encoder = TypeAdapter(EncoderInfo | None).validate_python(header.get("encoder"))
        speller = Speller(read_json(folder / "lexicon.json"), header.get("graphemes", {}))
        offsets = BoundaryOffsets(**header.get("habits", {}))
        return cls(model, held_out, header["symbols"], speller, front_end, encoder, offsets)


def _flattened(model: AcousticModel, prefix: str) -> _Arrays:
    arrays = asdict(model.mixtures) | {
        "blends": model.blends,
        "transitions": model.transitions,
        "witnesses": np.array([model.gaussian_weight, model.starter_weight], float),
    }
    return {prefix + name: array for name, array in arrays.items()}


def _restored(arrays: _Arrays, prefix: str, inventory: Inventory) -> AcousticModel:
    return AcousticModel(
        inventory,
        arrays["projection"],
        _mixtures(arrays, prefix),
        arrays[f"{prefix}blends"],
        arrays[f"{prefix}transitions"],
        *arrays[f"{prefix}witnesses"].tolist(),
    )


def _mixtures(arrays: _Arrays, prefix: str) -> Mixtures:
    return Mixtures(*(arrays[prefix + name] for name in ("weights", "means", "variances")))


def _upgraded(arrays: _Arrays, inventory: Inventory) -> AcousticModel:
    start = untrained(inventory, CEPSTRAL_FEATURES, STARTER_WEIGHT)
    mixtures, transitions = _mixtures(arrays, ""), arrays["transitions"].copy()
    transitions[SPEECH] = start.transitions[SPEECH]
    return replace(
        start, mixtures=mixtures, transitions=transitions, gaussian_weight=GAUSSIAN_WEIGHT
    )
