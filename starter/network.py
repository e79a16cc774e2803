"""The starter as PyTorch trains it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, smooth_l1_loss

from corpusmill.speech.align.hmm.acoustics.phonetics import CLASSES
from corpusmill.speech.align.hmm.features.starter import (
    DILATIONS,
    FEATURES,
    SLOW_AFTER,
    SLOW_DILATIONS,
    SLOW_STEP,
    Starter,
)
from starter.scenes import LEAST_GAIN, Studio

_WIDTH, _SLOW_WIDTH, _EMBEDDING = 128, 160, 40
_BANDS = FEATURES.num_mel_bins
_ROWS, _ROW_FRAMES, _POOL_BATCHES = 10, 256, 48
_PEAK_RATE, _WEIGHT_DECAY, _LABEL_SMOOTHING = 2.5e-3, 0.05, 0.02
_GAIN_SLOPE = 4  # A band's log odds of being speech rise so with its own level.


class _Layer(nn.Module):
    """Its convolution has a second axis of length one, which makes PyTorch's twice as fast."""

    def __init__(self, inputs: int, width: int, step: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, width, (1, 3), dilation=(1, step), padding=(0, step))
        self.norm = nn.BatchNorm2d(width)

    def forward(self, rows: Tensor) -> Tensor:
        outputs = self.norm(self._sums(rows)).relu().squeeze(2).transpose(1, 2)
        return outputs + rows if outputs.shape == rows.shape else outputs

    def undo_norm(self, inputs: tuple[Tensor]) -> None:
        """Set the normalisation so that it changes nothing on rows such as these."""
        sums = self._sums(*inputs).detach()
        self.norm.weight.data, self.norm.bias.data = sums.std((0, 2, 3)), sums.mean((0, 2, 3))

    def _sums(self, rows: Tensor) -> Tensor:
        return self.convolution(rows.transpose(1, 2).unsqueeze(2))


def _stack(inputs: int, width: int, dilations: tuple[int, ...]) -> nn.Sequential:
    return nn.Sequential(
        *(_Layer(width if n else inputs, width, d) for n, d in enumerate(dilations))
    )


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = _stack(_BANDS, _WIDTH, DILATIONS)
        self.slow = _stack(_WIDTH, _SLOW_WIDTH, SLOW_DILATIONS)
        self.context, self.noise = nn.Linear(_SLOW_WIDTH, _WIDTH), nn.Linear(_SLOW_WIDTH, _BANDS)
        self.gains = nn.Linear(_WIDTH, _BANDS)
        self.embedding = nn.Linear(_WIDTH, _EMBEDDING)
        self.classes = nn.Linear(_EMBEDDING, len(CLASSES))
        for layer in (self.context, self.noise, self.gains):
            nn.init.zeros_(layer.weight)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the classes, and the gains, which teach it to tell speech from noise."""
        hidden = self.layer[:SLOW_AFTER](inputs)
        steps = hidden.unflatten(1, (-1, SLOW_STEP)).mean(2)
        slow = self.slow(steps)
        context, noise = (
            f(slow).repeat_interleave(SLOW_STEP, 1) for f in (self.context, self.noise)
        )
        hidden = self.layer[SLOW_AFTER:](hidden + context)
        odds = self.gains(hidden) + noise + _GAIN_SLOPE * inputs
        return self.classes(self.embedding(hidden)), LEAST_GAIN + (1 - LEAST_GAIN) * odds.sigmoid()

    def resume(self, starter: Starter, inputs: Tensor) -> None:
        """Take the weights that it has."""
        hooks = []
        for name, part in self._parts().items():
            if f"{name}.bias" in starter.arrays:
                layer = part.convolution if isinstance(part, _Layer) else part
                weight = starter.arrays[f"{name}.weight"].reshape(layer.weight.shape[::-1]).T
                layer.weight.data = torch.tensor(weight).contiguous()
                layer.bias.data = torch.tensor(starter.arrays[f"{name}.bias"])
                if isinstance(part, _Layer):
                    hooks.append(part.register_forward_pre_hook(_Layer.undo_norm))
        self(inputs)
        for hook in hooks:
            hook.remove()

    def export(self, counts: np.ndarray) -> Starter:
        """With each normalisation folded into the convolution before it."""
        self.eval()
        arrays = {"log_priors": np.log(counts / counts.sum())}
        for name, part in self._parts().items():
            is_normed = isinstance(part, _Layer)
            layer = nn.utils.fuse_conv_bn_eval(part.convolution, part.norm) if is_normed else part
            weight = layer.weight.detach().numpy()
            arrays[f"{name}.weight"] = weight.T.reshape(-1, len(weight))
            arrays[f"{name}.bias"] = layer.bias.detach().numpy()
        return Starter(arrays)

    def _parts(self) -> dict[str, nn.Module]:
        """By their names in the starter's file."""
        parts = ((name.replace(".", ""), part) for name, part in self.named_modules())
        return {name: part for name, part in parts if isinstance(part, _Layer | nn.Linear)}


def train(studio: Studio, steps: int, start: Starter | None) -> Starter:
    torch.manual_seed(0)
    network, counts, losses = Network(), np.ones(len(CLASSES)), []
    batches = _batches(studio)
    if start:
        network.resume(start, torch.from_numpy(np.vstack([next(batches)[0] for _ in range(8)])))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _PEAK_RATE, steps, pct_start=0.05)
    for step, (inputs, labels, gains) in zip(range(1, steps + 1), batches, strict=False):
        counts += np.bincount(labels[labels >= 0], minlength=len(CLASSES))
        with torch.autocast("cpu", torch.bfloat16):
            logits, found = network(torch.from_numpy(inputs))
        targets = torch.from_numpy(labels).flatten()
        of_classes = cross_entropy(
            logits.flatten(0, 1).float(), targets, label_smoothing=_LABEL_SMOOTHING
        )
        of_gains = smooth_l1_loss(found.log(), torch.from_numpy(gains).log())
        optimizer.zero_grad()
        (of_classes + of_gains).backward()
        optimizer.step()
        schedule.step()
        losses.append((of_classes.item(), of_gains.item()))
        if step % 200 == 0:
            means = np.mean(losses[-200:], axis=0).round(3)
            print(f"Step {step} of {steps}: losses of classes and gains {means}", flush=True)
    return network.export(counts)


def _batches(studio: Studio) -> Iterator[list[np.ndarray]]:
    """Scenes are laid end to end and cut into rows, and the rows of many batches are shuffled."""
    rows = _ROWS * _POOL_BATCHES
    while True:
        scenes, frames = [], 0
        while frames < rows * _ROW_FRAMES:
            scenes.append(studio.scene())
            frames += len(scenes[-1].labels)
        joined = (np.concatenate(part)[: rows * _ROW_FRAMES] for part in zip(*scenes, strict=True))
        cut = [part.reshape(rows, _ROW_FRAMES, *part.shape[1:]) for part in joined]
        for batch in np.split(studio.random.permutation(rows), _POOL_BATCHES):
            yield [part[batch] for part in cut]
