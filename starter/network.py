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
_PEAK_RATE, _WEIGHT_DECAY, _LABEL_SMOOTHING = 2.5e-3, 0.05, 0.02


class Network(nn.Module):
    """Its convolutions have a second axis of length one, which makes PyTorch's twice as fast."""

    def __init__(self) -> None:
        super().__init__()
        inputs = [FEATURES.num_mel_bins, *[_WIDTH] * (len(DILATIONS) - 1)]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(size, _WIDTH, (1, 3), dilation=(1, step), padding=(0, step))
            for size, step in zip(inputs, DILATIONS, strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(_WIDTH) for _ in DILATIONS)
        self.embedding = nn.Linear(_WIDTH, _EMBEDDING)
        self.classes = nn.Linear(_EMBEDDING, len(CLASSES))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = inputs.transpose(1, 2).unsqueeze(2)
        for number, (layer, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            hidden = norm(layer(hidden)).relu() + (hidden if number else 0)
        return self.classes(self.embedding(hidden.squeeze(2).transpose(1, 2)))

    def resume(self, starter: Starter, inputs: torch.Tensor) -> None:
        """Take its weights, with normalisations that change nothing on inputs such as these."""
        layers = {"embedding": self.embedding, "classes": self.classes}
        layers |= {f"layer{number}": layer for number, layer in enumerate(self.convolutions)}
        for name, layer in layers.items():
            weight = starter.arrays[f"{name}.weight"].reshape(layer.weight.shape[::-1]).T
            layer.weight.data = torch.tensor(weight).contiguous()
            layer.bias.data = torch.tensor(starter.arrays[f"{name}.bias"])
        hidden = inputs.transpose(1, 2).unsqueeze(2)
        for number, (layer, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            sums = layer(hidden).detach()
            norm.weight.data, norm.bias.data = sums.std((0, 2, 3)), sums.mean((0, 2, 3))
            hidden = sums.relu() + (hidden if number else 0)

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


def train(studio: Studio, steps: int, start: Starter | None) -> Starter:
    torch.manual_seed(0)
    network, counts, losses = Network(), np.ones(len(CLASSES)), []
    batches = _batches(studio)
    if start:
        network.resume(start, torch.from_numpy(np.vstack([next(batches)[0] for _ in range(8)])))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _PEAK_RATE, steps, pct_start=0.05)
    for step, (inputs, labels) in zip(range(1, steps + 1), batches, strict=False):
        counts += np.bincount(labels[labels >= 0], minlength=len(CLASSES))
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(torch.from_numpy(inputs)).flatten(0, 1).float()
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
