"""The aligner, and the folder that holds it.

aligner.json           the inventory, symbols and graphemes, and the features and any encoder
aligner.safetensors    the arrays of the model and of its judges
starter.safetensors    the starter network that it was trained with
lexicon.json           the pronunciations, if it was trained with any
pdfs.txt               `name number` lines
history.json           the training curve

Version 1 has Gaussians of cepstra, and transitions. The package's starter supplies the rest.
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

from corpusmill.config.features import FeatureSettings
from corpusmill.errors import UserError
from corpusmill.files import read_json, write_json
from corpusmill.formats.encoder_features import EncoderInfo
from corpusmill.formats.symbols import write_symbols
from corpusmill.speech.align.hmm.acoustics.gmm import Mixtures
from corpusmill.speech.align.hmm.acoustics.inventory import SPEECH, Inventory
from corpusmill.speech.align.hmm.acoustics.model import (
    GAUSSIAN_WEIGHT,
    STARTER_WEIGHT,
    Acoustics,
    Frames,
)
from corpusmill.speech.align.hmm.decoding.graph import Words, build_graph
from corpusmill.speech.align.hmm.features.audio import Ear
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES
from corpusmill.speech.align.hmm.features.starter import Starter
from corpusmill.speech.align.hmm.header import HEADER, VERSION, read_header
from corpusmill.speech.align.hmm.spelling.speller import Speller
from corpusmill.speech.align.hmm.timings.confidence import FOLDS, LONG_PASS_MARK, Judge
from corpusmill.speech.align.hmm.timings.edges import Habits
from corpusmill.speech.align.hmm.training.em import untrained

_ARRAYS = "aligner.safetensors"
_Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Aligner:
    acoustics: Acoustics
    judges: list[Judge]
    """One for each fold."""
    symbols: list[str]
    """Of token alignments, by id."""
    speller: Speller
    ear: Ear
    encoder: EncoderInfo | None
    habits: Habits
    original: Judge | None = None
    """For version 1, the model as it was saved."""

    def acoustics_for(self, words: Words, frames: Frames) -> Acoustics:
        """Version 1 keeps its timings on speech that it knows. Elsewhere the starter helps it."""
        if judge := self.original:
            graph = build_graph(words, judge.acoustics.inventory)
            return judge.acoustics if judge.gain(words, graph, frames) > 0 else self.acoustics
        return self.acoustics

    @property
    def num_pdfs(self) -> int:
        return self.acoustics.inventory.num_pdfs

    @cached_property
    def symbol_ids(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    @cached_property
    def unadapted(self) -> "Aligner":
        """With the same pdfs, but knowing only what the starter does."""
        features = len(self.acoustics.projection)
        acoustics = untrained(self.acoustics.inventory, features, STARTER_WEIGHT)
        judges = [Judge(acoustics, LONG_PASS_MARK)] * FOLDS
        return replace(self, acoustics=acoustics, judges=judges, original=None)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        inventory = self.acoustics.inventory
        header = {
            "version": VERSION,
            "features": self.ear.settings.model_dump(),
            "encoder": self.encoder and asdict(self.encoder),
            "pass_mark": self.judges[0].pass_mark,
            "habits": self.habits._asdict(),
            "symbols": self.symbols,
            "graphemes": self.speller.graphemes,
            "inventory": asdict(inventory),
        }
        write_json(folder / HEADER, header)
        arrays = {"projection": self.acoustics.projection} | _flattened(self.acoustics, "")
        for number, judge in enumerate(self.judges):
            arrays |= _flattened(judge.acoustics, f"judge{number}.")
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        (folder / _ARRAYS).write_bytes(save(contiguous))
        self.ear.starter.save(folder)
        (folder / "lexicon.json").write_bytes(to_json(self.speller.lexicon))
        write_symbols(folder / "pdfs.txt", inventory.pdf_names)

    @classmethod
    def load(cls, folder: Path) -> "Aligner":
        header = read_header(folder)
        try:
            return cls._read(folder, header)
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise UserError(
                f"The aligner in {folder} is damaged ({error}). Copy the whole folder again."
            ) from error

    @classmethod
    def _read(cls, folder: Path, header: dict[str, Any]) -> "Aligner":
        arrays = load_file(folder / _ARRAYS)
        inventory = TypeAdapter(Inventory).validate_python(header["inventory"])
        original = None
        if header["version"] == 1:
            starter, acoustics = Starter.load(), _upgraded(arrays, inventory)
            judges, original = (
                [Judge(acoustics)] * FOLDS,
                Judge(replace(acoustics, starter_weight=0)),
            )
        else:
            starter, acoustics = Starter.load(folder), _restored(arrays, "", inventory)
            models = [_restored(arrays, f"judge{n}.", inventory) for n in range(FOLDS)]
            judges = [Judge(model, header["pass_mark"]) for model in models]
        ear = Ear(starter, FeatureSettings(**header["features"]))
        encoder = TypeAdapter(EncoderInfo | None).validate_python(header.get("encoder"))
        speller = Speller(read_json(folder / "lexicon.json"), header.get("graphemes", {}))
        habits = Habits(**header.get("habits", {}))
        return cls(acoustics, judges, header["symbols"], speller, ear, encoder, habits, original)


def _flattened(acoustics: Acoustics, prefix: str) -> _Arrays:
    arrays = asdict(acoustics.mixtures) | {
        "blends": acoustics.blends,
        "transitions": acoustics.transitions,
        "witnesses": np.array([acoustics.gaussian_weight, acoustics.starter_weight], float),
    }
    return {prefix + name: array for name, array in arrays.items()}


def _restored(arrays: _Arrays, prefix: str, inventory: Inventory) -> Acoustics:
    return Acoustics(
        inventory,
        arrays["projection"],
        _mixtures(arrays, prefix),
        arrays[f"{prefix}blends"],
        arrays[f"{prefix}transitions"],
        *arrays[f"{prefix}witnesses"].tolist(),
    )


def _mixtures(arrays: _Arrays, prefix: str) -> Mixtures:
    return Mixtures(*(arrays[prefix + name] for name in ("weights", "means", "variances")))


def _upgraded(arrays: _Arrays, inventory: Inventory) -> Acoustics:
    start = untrained(inventory, CEPSTRAL_FEATURES, STARTER_WEIGHT)
    mixtures, transitions = _mixtures(arrays, ""), arrays["transitions"].copy()
    transitions[SPEECH] = start.transitions[SPEECH]
    return replace(
        start, mixtures=mixtures, transitions=transitions, gaussian_weight=GAUSSIAN_WEIGHT
    )
