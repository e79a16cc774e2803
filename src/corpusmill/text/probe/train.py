"""Training the probe, and scoring it on held-out sentences beside a unigram model."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers.utils.logging import disable_progress_bar

from corpusmill.config.text.section import MaskingSettings
from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.arrays import Ints
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.collation import collate
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.reader import MlmIndex
from corpusmill.text.probe.model import TwoTierModel
from corpusmill.text.probe.processor import VOCAB, TextProcessor
from corpusmill.text.probe.windows import WINDOW, hiding, masked_batch, split_windows

log = logging.getLogger(__name__)

_BATCH_WINDOWS = 16
_PEAK_RATE = 4e-3
_DEFAULT_STEPS = 1000
_DEFAULT_PASSES = 8  # After more, a model of a small corpus only memorises it.
_SAMPLED_POSITIONS = 200_000, 5_000_000
_CURVE_POINTS = 10
_SCORED_POSITIONS = 8000
_SCORING_STRIDE = 7


def train_probe(
    steps: int | None,
    seed: int,
    mlm_index: Path,
    network_out: Path,
    result_out: Path,
    trained: Path | None = None,
    model: Path | None = None,
    device: Device = "auto",
) -> None:
    """`trained` or `model` is the saved analyzer, if there is one, to keep with the network."""
    target, index = resolve_device(device), MlmIndex.load(mlm_index.parent)
    if not index.masking.rate:
        raise UserError("The probe has nothing to learn, because text.mlm.masking.rate is 0.")
    positions = np.clip((steps or _DEFAULT_STEPS) * _BATCH_WINDOWS * WINDOW, *_SAMPLED_POSITIONS)
    train, held_out = split_windows(mlm_index.parent, int(positions), seed)
    steps = steps or default_steps(len(train))
    torch.manual_seed(seed)
    network = TwoTierModel(index.schema).to(target)
    network.processor = TextProcessor(index.schema, mlm_index.parent / VOCAB, model or trained)
    tests = [batch.to(target) for batch in scoring_batches(held_out)]
    targets = torch.cat([batch.predicted_stems for batch in tests])
    unigram = start_from_unigram(network, train)
    curve = list(fit(network, train, tests, index.masking, steps, seed))
    result = {
        "version": 1,
        "steps": steps,
        "train_positions": sum(len(window) - 1 for window in train),
        "held_out_positions": len(targets),
        "held_out_loss": curve[-1]["held_out_loss"],
        "unigram_loss": round(-unigram[targets.cpu()].mean().item(), 4),
        "held_out_accuracy": curve[-1]["held_out_accuracy"],
        "unigram_accuracy": round((targets.cpu() == unigram.argmax()).float().mean().item(), 4),
        "curve": curve,
    }
    disable_progress_bar()
    network.cpu().save_pretrained(network_out)
    write_json(result_out, result)
    summary = (
        "Held-out stem loss: %(held_out_loss).3f for the probe, %(unigram_loss).3f for unigrams."
    )
    log.info(summary, result)
    print(summary % result)


def default_steps(windows: int) -> int:
    return min(_DEFAULT_STEPS, math.ceil(_DEFAULT_PASSES * windows / _BATCH_WINDOWS))


def start_from_unigram(model: TwoTierModel, windows: list[Item]) -> Tensor:
    """Set each head's bias to the smoothed log frequencies, and return those of stems."""
    stems = _log_frequencies([window.stems[1:] for window in windows], model.schema.stems.rows)
    others = [
        (model.afset_head, [window.afsets[1:] for window in windows]),
        (model.affix_head, [window.affixes for window in windows]),
    ]
    model.stem_head.bias.data.copy_(stems)
    for head, ids in others:
        if head is not None:
            head.bias.data.copy_(_log_frequencies(ids, len(head.bias)))
    return stems


def fit(
    model: TwoTierModel,
    windows: list[Item],
    tests: list[Batch],
    masking: MaskingSettings,
    steps: int,
    seed: int,
) -> Iterator[dict[str, float]]:
    """Train on the model's device, and yield the points of the training curve."""
    device = model.stem_head.bias.device
    optimizer = torch.optim.AdamW(model.parameters(), _PEAK_RATE, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(10 * (step + 1) / steps, 1, 2 * (1 - step / steps))
    )
    random = np.random.default_rng(seed)
    losses = []
    for step in range(1, steps + 1):
        chosen = [windows[number] for number in random.integers(len(windows), size=_BATCH_WINDOWS)]
        batch = masked_batch(chosen, masking, random).to(device)
        total, stem_loss, _, _ = model(*batch.forward_args())
        optimizer.zero_grad()
        total.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        losses.append(stem_loss.detach())
        if step % math.ceil(steps / _CURVE_POINTS) == 0 or step == steps:
            train_loss = round(torch.stack(losses).mean().item(), 4)
            point = {"step": step, "train_loss": train_loss, **_score(model, tests)}
            log.info("%s", point)
            yield point
            losses.clear()


def scoring_batches(windows: list[Item]) -> list[Batch]:
    """Held-out words, each predicted once. All are hidden, so none can be copied."""
    items, scored = [], 0
    for window in windows:
        for first in range(1, min(_SCORING_STRIDE + 1, len(window))):
            positions = np.arange(first, len(window), _SCORING_STRIDE)
            items.append(replace(window, mask=hiding(positions)))
        scored += len(window) - 1
        if scored >= _SCORED_POSITIONS:
            break
    return [collate(items[i : i + _BATCH_WINDOWS]) for i in range(0, len(items), _BATCH_WINDOWS)]


@torch.no_grad()
def _score(model: TwoTierModel, tests: list[Batch]) -> dict[str, float]:
    model.eval()
    losses, hits = [], []
    for batch in tests:
        logits = model.stem_logits(batch)
        losses.append(cross_entropy(logits, batch.predicted_stems, reduction="none"))
        hits.append(logits.argmax(dim=1) == batch.predicted_stems)
    model.train()
    return {
        "held_out_loss": round(torch.cat(losses).mean().item(), 4),
        "held_out_accuracy": round(torch.cat(hits).float().mean().item(), 4),
    }


def _log_frequencies(ids: list[Ints], rows: int) -> Tensor:
    counts = np.bincount(np.concatenate(ids), minlength=rows) + 0.5
    return torch.from_numpy(np.log(counts / counts.sum())).float()
