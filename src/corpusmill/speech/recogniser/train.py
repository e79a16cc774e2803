"""Training the network, with CTC's loss and a second one on the aligner's phones."""

import logging
import time
from dataclasses import astuple
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, ctc_loss

from corpusmill.files import atomic
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.hashing import digest
from corpusmill.runtime.devices import Device, has_bfloat16, resolve_device
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.hmm.features.starter import Starter
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recogniser.batches import Block, Lessons
from corpusmill.speech.recogniser.examples import UNALIGNED, ExampleShard
from corpusmill.speech.recogniser.header import NETWORK, RecogniserHeader, Shape
from corpusmill.speech.recogniser.network import CtcNetwork
from corpusmill.speech.recogniser.recipe import Recipe, check_amount
from corpusmill.tokenizers.characters import CharTokenizer
from corpusmill.workflow.messages.progress import report_progress

log = logging.getLogger(__name__)

CHECKPOINT_EVERY_S = 30.0
_PHONE_WEIGHT = 0.5
_WARM_UP = 0.08
_WEIGHT_DECAY = 0.1
_EXAMPLES_FOR_MOMENTS = 200


def train_recogniser(
    examples: list[Path],
    characters: Path,
    encoder: Pretrained | None,
    seed: int,
    output: Path,
    checkpoints: Path,
    device: Device = "auto",
    threads: int = 1,
) -> None:
    """Write all of a recogniser but its language model."""
    lessons = Lessons([*map(ExampleShard, examples)], CharTokenizer.load(characters), seed)
    frames = sum(one.length for _, one in lessons.examples if one.speed == 1)
    check_amount(frames * FRAME_SHIFT_S)
    hours, chosen = frames * FRAME_SHIFT_S / 3600, resolve_device(device)
    recipe = Recipe.fitted(hours, bool(encoder), chosen.type == "cuda")
    widths = lessons.examples[0][1].widths
    shape = Shape(lessons.tokenizer.vocab_size, recipe.width, recipe.blocks, *widths)
    trainer = _Trainer(lessons, shape, recipe, chosen)
    checkpoint = checkpoints / f"{digest(repr(astuple(recipe)).encode())}.safetensors"
    per_batch = max(
        recipe.batch_frames,
        recipe.threads * np.mean([one.length for _, one in lessons.examples]).item(),
    )
    trainer.fit(round(recipe.epochs * frames / per_batch), checkpoint, threads)
    lessons.tokenizer.save(output)
    if not encoder:  # A later release may have another starter.
        Starter.load().save(output)
    save_file(_stored(trainer.network.state_dict()), output / NETWORK)
    RecogniserHeader(shape, encoder, round(hours, 4)).save(output)


class _Trainer(nn.Module):
    def __init__(
        self, lessons: Lessons, shape: Shape, recipe: Recipe, device: torch.device
    ) -> None:
        super().__init__()
        torch.manual_seed(lessons.seed)
        self.network, self.to_phones = (
            CtcNetwork(shape),
            nn.Linear(shape.width, len(lessons.phones)),
        )
        some = lessons.examples[:: 1 + len(lessons.examples) // _EXAMPLES_FOR_MOMENTS]
        rows = np.vstack([shard.inputs(one).encoded[::5] for shard, one in some]).astype(float)
        self.network.encoded_mean[:] = torch.from_numpy(rows.mean(axis=0))
        self.network.encoded_deviation[:] = torch.from_numpy(rows.std(axis=0) + 1e-3)
        self.to(device)
        self._lessons, self._recipe, self._device = lessons, recipe, device
        self._weights, self._is_fast = [*self.parameters()], has_bfloat16(device)
        self._optimizer = torch.optim.AdamW(
            self._weights, betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )

    def fit(self, updates: int, checkpoint: Path, threads: int) -> None:
        recipe, first, losses = self._recipe, self._resume(checkpoint), []
        batches = enumerate(self._lessons.batches(recipe.batch_frames, recipe.threads))
        started = saved = time.monotonic()
        for update, batch in islice(batches, first, updates):
            parts = ordered_map(partial(self._gradients, update), batch, min(threads, len(batch)))
            losses.append(self._step([*parts], update / updates))
            if (now := time.monotonic()) - saved >= CHECKPOINT_EVERY_S:
                self._save(checkpoint, update + 1)
                left_s = (now - started) * (updates - update - 1) / (update + 1 - first)
                report_progress((update + 1) / updates, left_s, f"loss {np.mean(losses):.2f}")
                saved, losses = now, []
        log.info("Trained for %d updates on %s, with %s.", updates, self._device, recipe)

    def _gradients(self, update: int, numbers: list[int]) -> tuple[float, tuple[Tensor, ...]]:
        draw = np.random.default_rng([self._lessons.seed, update, *numbers])
        dropout = torch.Generator(self._device).manual_seed(int(draw.integers(2**32)))
        loss = self._loss(self._lessons.block(numbers, draw), dropout)
        return loss.item(), torch.autograd.grad(loss, self._weights)

    def _loss(self, block: Block, dropout: torch.Generator) -> Tensor:
        fbank, encoded, kept, phones = (torch.from_numpy(a).to(self._device) for a in block[:4])
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._is_fast):
            log_probs, hidden = self.network(fbank, encoded, kept, dropout)
        of_tokens = ctc_loss(
            nn.utils.rnn.pad_sequence([*log_probs[: len(phones)].split(block.steps)]),
            torch.tensor([id for own in block.tokens for id in own], device=self._device),
            torch.tensor(block.steps),
            torch.tensor([*map(len, block.tokens)]),
            self._lessons.tokenizer.pad_token_id,
            "sum",
            zero_infinity=True,
        )
        scores = self.to_phones(hidden[: len(phones)])
        of_phones = cross_entropy(scores, phones, ignore_index=UNALIGNED, reduction="sum")
        return (of_tokens + _PHONE_WEIGHT * of_phones) / len(phones)

    def _step(self, parts: list[tuple[float, tuple[Tensor, ...]]], done: float) -> float:
        losses, gradients = zip(*parts, strict=True)
        for weight, first, *others in zip(self._weights, *gradients, strict=True):
            weight.grad = sum(others, first).reshape(-1).view_as(weight)
        nn.utils.clip_grad_norm_(self._weights, len(parts), foreach=True)
        rate = self._recipe.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()
        return float(np.mean(losses))

    def _save(self, checkpoint: Path, update: int) -> None:
        moments = self._optimizer.state_dict()["state"]
        state = {f"{n}/{key}": one for n, own in moments.items() for key, one in own.items()}
        with atomic(checkpoint) as draft:
            save_file(_stored(self.state_dict() | state | {"update": torch.tensor(update)}), draft)

    def _resume(self, checkpoint: Path) -> int:
        """The number of the next update."""
        if not checkpoint.exists():
            return 0
        stored, state = load_file(checkpoint), self._optimizer.state_dict()
        for name in [name for name in stored if "/" in name]:
            number, key = name.split("/")
            state["state"].setdefault(int(number), {})[key] = stored.pop(name)
        update = int(stored.pop("update"))
        self.load_state_dict(stored)
        self._optimizer.load_state_dict(state)
        log.info("Going on from the checkpoint at update %d.", update)
        return update


def _stored(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: one.cpu().contiguous() for name, one in tensors.items()}
