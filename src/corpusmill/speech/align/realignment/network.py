"""The frame classifier, and the folder that stores it."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save
from torch import nn

from corpusmill.files import read_versioned, write_json
from corpusmill.speech.splice.frames import splice

CONTEXT = 5
"""Frames on each side. Not `speech.splice`, which must be free to change without realigning."""

_FORMAT = 1
_WIDTH = 256
_DROPOUT = 0.2


class FrameClassifier(nn.Module):
    """Gives a logit for each pdf, from a normalised frame spliced with its neighbours."""

    log_priors: torch.Tensor

    def __init__(self, inputs: int, pdfs: int, width: int = _WIDTH, context: int = CONTEXT) -> None:
        super().__init__()
        self.shape = {"inputs": inputs, "pdfs": pdfs, "width": width, "context": context}
        self.layers = nn.Sequential(
            nn.Linear(inputs, width),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, pdfs),
        )
        self.register_buffer("log_priors", torch.zeros(pdfs))

    def forward(self, spliced: torch.Tensor) -> torch.Tensor:
        return self.layers(spliced)

    @torch.inference_mode()
    def log_likelihoods(
        self, utterance: NDArray[np.float32], start: int, end: int
    ) -> NDArray[np.float32]:
        """What the HMM needs of frames `start` to `end`: each posterior divided by its prior."""
        context = self.shape["context"]
        spliced = splice(utterance, context, context, at=slice(start, end))
        logits = self(torch.from_numpy(spliced).to(self.log_priors.device))
        return (logits.log_softmax(dim=1) - self.log_priors).cpu().numpy()

    def save(self, folder: Path) -> None:
        write_json(folder / "network.json", {"version": _FORMAT, "shape": self.shape})
        (folder / "network.safetensors").write_bytes(save(self.state_dict()))

    @classmethod
    def load(cls, folder: Path) -> Self:
        network = cls(**read_versioned(folder / "network.json", "a network", _FORMAT)["shape"])
        network.load_state_dict(load_file(folder / "network.safetensors"))
        return network.eval()
