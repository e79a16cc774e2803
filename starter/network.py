"""The starter as PyTorch trains it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from corpusmill.speech.align.hmm.acoustics.phonetics import CLASSES
from corpusmill.speech.align.hmm.features.starter import DILATIONS, FEATURES, Starter
from starter.scenes import Studio

_WIDTH, _EMBEDDING = 128, 40
_ROWS, _ROW_FRAMES, _POOL_BATCHES = 16, 160, 32
_PEAK_RATE, _WEIGHT_DECAY, _LABEL_SMOOTHING = 4e-3, 0.1, 0.02


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [FEATURES.num_mel_bins, *[_WIDTH] * (len(DILATIONS) - 1)]
        self.convolutions = nn.ModuleList(
            nn.Conv1d(size, _WIDTH, 3, dilation=step, padding=step)
            for size, step in zip(inputs, DILATIONS, strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(_WIDTH) for _ in DILATIONS)
        self.embedding = nn.Linear(_WIDTH, _EMBEDDING)
        self.classes = nn.Linear(_EMBEDDING, len(CLASSES))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = inputs.transpose(1, 2)
        for number, (layer, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            hidden = norm(layer(hidden)).relu() + (hidden if number else 0)
        return self.classes(self.embedding(hidden.transpose(1, 2)))

    def export(self, counts: np.ndarray) -> Starter:
        """With each normalisation folded into the convolution before it."""
        self.eval()
        layers = {"embedding": self.embedding, "classes": self.classes}
        for number, pair in enumerate(zip(self.convolutions, self.norms, strict=True)):
            layers[f"layer{number}"] = nn.utils.fuse_conv_bn_eval(*pair)
        arrays = {"log_priors": np.log(counts / counts.sum())}
        for name, layer in layers.items():
            weight = layer.weight.detach().numpy()
            arrays[f"{name}.weight"] = weight.T.reshape(-1, len(weight))
            arrays[f"{name}.bias"] = layer.bias.detach().numpy()
        return Starter(arrays)


def train(studio: Studio, steps: int) -> Starter:
    torch.manual_seed(0)
    network, counts, losses = Network(), np.ones(len(CLASSES)), []
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _PEAK_RATE, steps, pct_start=0.1)
    for step, (inputs, labels) in zip(range(1, steps + 1), _batches(studio), strict=False):
        counts += np.bincount(labels[labels >= 0], minlength=len(CLASSES))
        logits = network(torch.from_numpy(inputs)).flatten(0, 1)
        targets = torch.from_numpy(labels).flatten()
        loss = cross_entropy(logits, targets, label_smoothing=_LABEL_SMOOTHING)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"Step {step} of {steps}: loss {np.mean(losses[-200:]):.3f}", flush=True)
    return network.export(counts)


def _batches(studio: Studio) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Scenes are laid end to end and cut into rows, and the rows of many batches are shuffled."""
    rows = _ROWS * _POOL_BATCHES
    while True:
        scenes, frames = [], 0
        while frames < rows * _ROW_FRAMES:
            scenes.append(studio.scene())
            frames += len(scenes[-1].labels)
        inputs, labels = (
            np.concatenate(part)[: rows * _ROW_FRAMES] for part in zip(*scenes, strict=True)
        )
        inputs, labels = inputs.reshape(rows, _ROW_FRAMES, -1), labels.reshape(rows, -1)
        for batch in np.split(studio.random.permutation(rows), _POOL_BATCHES):
            yield inputs[batch], labels[batch]
