"""A Hugging Face CTC model: its alphabet, its frame rate and its log probabilities."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from corpusmill.errors import UserError
from corpusmill.formats.audio.decoding import Samples
from corpusmill.speech.align.networks import (
    copy_per_thread,
    in_halves_if_needed,
    refuse_missing_weights,
)
from corpusmill.speech.align.pretrained.ctc.words import CtcLayout
from corpusmill.speech.align.pretrained.lattices import LogProbs
from corpusmill.speech.align.pretrained.spelling import WordTokenizer

log = logging.getLogger(__name__)


# Transformers trains with the pad token as blank. A converted model, such as MMS's aligner, keeps
# a blank of its own beside it.
_BLANKS = ("<blank>", "<blk>", "<ctc_blank>")
_MIN_INPUT_S = 0.32  # Shorter audio is padded, to fill the convolutions' receptive field.
_PROBE_S = 1.92  # A whole number of frames at every usual frame rate.
_CPU_BATCH_S, _CUDA_BATCH_S = 16, 320
# Without an attention mask, padding is taken for silence and shifts the model's normalisation.
_MAX_UNMASKED_PADDING = 0.03


class CtcModel:
    """`name` is a folder or `NAME@COMMIT` on the hub; `language` picks an adapter, as MMS has."""

    def __init__(self, name: str, device: torch.device, language: str | None = None) -> None:
        self.device = device
        self._extractor, tokenizer, network = _load(name, language)
        self._own_network = copy_per_thread(network.to(device).eval())
        self._takes_mask = bool(getattr(self._extractor, "return_attention_mask", False))
        self._output_length = getattr(network, "_get_feat_extract_output_lengths", None)
        self.sample_rate: int = self._extractor.sampling_rate
        self.samples_per_frame, outputs = self._probe()
        # After a change of language, `get_vocab` still has the old ids of the special tokens.
        listed = tokenizer.get_vocab() | getattr(tokenizer, "encoder", {})
        vocabulary = {token: i for token, i in listed.items() if i < outputs}
        blanks = (vocabulary[t] for t in (*_BLANKS, str(tokenizer.pad_token)) if t in vocabulary)
        blank = next(blanks, network.config.pad_token_id)
        if blank is None or not 0 <= blank < outputs:
            raise UserError(f"The CTC model {name} has neither a blank nor a pad token.")
        delimiter = vocabulary.get(getattr(tokenizer, "word_delimiter_token", None))
        self.layout = CtcLayout(self.samples_per_frame / self.sample_rate, blank, delimiter)
        by_id = {i: "▁".join(token.split(" ")) for token, i in vocabulary.items()}
        self.symbols = [by_id.get(i, f"<unused{i}>") for i in range(outputs)]
        special = {blank, *map(vocabulary.get, tokenizer.all_special_tokens)} - {delimiter}
        self.speller = WordTokenizer(
            lambda text: [vocabulary.get(token, blank) for token in tokenizer.tokenize(text)],
            lambda i: i not in special,
        )

    def can_batch(self, lengths: Sequence[int]) -> bool:
        """Whether audio of these lengths, in samples, should go through the network together."""
        budget_s = _CUDA_BATCH_S if self.device.type == "cuda" else _CPU_BATCH_S
        return (
            self._output_length is not None
            and len(lengths) * max(lengths) <= budget_s * self.sample_rate
            and (self._takes_mask or min(lengths) >= (1 - _MAX_UNMASKED_PADDING) * max(lengths))
        )

    def log_probs(self, batch: Sequence[Samples]) -> list[LogProbs]:
        """Frames x vocabulary for each item of a batch."""
        return in_halves_if_needed(self._log_probs, batch)

    def _log_probs(self, batch: Sequence[Samples]) -> list[LogProbs]:
        inputs = [self._features(samples) for samples in batch]
        result = self._forward(inputs, half=self.device.type == "cuda")
        if self.device.type == "cuda" and not np.isfinite(result).all():
            log.info("Half precision overflowed; repeating the batch in full precision.")
            result = self._forward(inputs, half=False)
        if len(batch) == 1 or self._output_length is None:
            return list(result)
        lengths = self._output_length(torch.tensor([len(item) for item in inputs])).tolist()
        return [item[:length] for item, length in zip(result, lengths, strict=True)]

    def _features(self, samples: Samples) -> torch.Tensor:
        """One item's input, computed alone so that padding cannot enter its normalisation."""
        missing = round(_MIN_INPUT_S * self.sample_rate) - len(samples)
        features = self._extractor(
            np.pad(samples, (0, max(missing, 0))),
            sampling_rate=self.sample_rate,
            return_tensors="pt",
        )
        return features[self._extractor.model_input_names[0]][0].float()

    @torch.inference_mode()
    def _forward(self, inputs: list[torch.Tensor], half: bool) -> LogProbs:
        padded = torch.nn.utils.rnn.pad_sequence(inputs, batch_first=True).to(self.device)
        arguments = {self._extractor.model_input_names[0]: padded}
        if self._takes_mask:
            lengths = torch.tensor([len(item) for item in inputs])
            mask = torch.arange(padded.shape[1]) < lengths[:, None]
            arguments["attention_mask"] = mask.long().to(self.device)
        with torch.autocast(self.device.type, torch.float16, enabled=half):
            logits = self._own_network()(**arguments).logits
        return logits.float().log_softmax(-1).cpu().numpy()

    def _probe(self) -> tuple[int, int]:
        """Samples per frame and the number of outputs. Configs omit adapters and frame stacking."""
        short, more = (round(seconds * self.sample_rate) for seconds in (_MIN_INPUT_S, _PROBE_S))
        noise = np.random.default_rng(0).normal(0, 0.1, short + more).astype(np.float32)
        (few,), (many,) = self.log_probs([noise[:short]]), self.log_probs([noise])
        return round(more / (len(many) - len(few))), many.shape[1]


def _load(name: str, language: str | None) -> tuple[Any, Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")  # From WavLM.
    options: dict[str, Any] = {"trust_remote_code": False}
    if not Path(name).is_absolute():
        name, options["revision"] = name.split("@")
    try:
        network, report = transformers.AutoModelForCTC.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **options
        )
        if any("_head" in key for key in report["missing_keys"]):
            raise ValueError("it has no CTC output layer, so it was not fine-tuned for recognition")
        refuse_missing_weights(report["missing_keys"])
        extractor = transformers.AutoFeatureExtractor.from_pretrained(name, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        if language:
            network.load_adapter(language, use_safetensors=True, revision=options.get("revision"))
            tokenizer.set_target_lang(language)
    except MemoryError:
        raise
    except Exception as error:  # The loaders raise many unrelated types for a bad file.
        cause = str(error).strip().partition("\n")[0]
        what = f"{name} for language {language!r}" if language else name
        raise UserError(
            f"Cannot load the CTC model {what}: {cause}\n`align.model` must be a name on the "
            "Hugging Face hub, or a folder with the model, its feature extractor and its tokenizer."
        ) from error
    return extractor, tokenizer, network
