"""A two-tier masked language model for transformers, with KinyaBERT's `forward` and `predict`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, PreTrainedModel

from corpusmill.config.text.probe import TYPED_MASK
from corpusmill.errors import UserError
from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.reader import MlmIndex
from corpusmill.text.mlm.schema import Schema
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.probe.configuration import TwoTierConfig
from corpusmill.text.probe.layers import Head, SentenceEncoder, WordEncoder, embedding
from corpusmill.text.probe.processor import ANALYZER, VOCAB, Guess, TextProcessor

_DROPOUT = 0.1


class TwoTierModel(PreTrainedModel):
    """Takes `batch.forward_args()` and `batch.predict_args()`. The schema decides which heads
    it has, so `args` is not read. With a `processor`, it takes raw text too."""

    config_class = TwoTierConfig
    main_input_name = "stems"

    def __init__(self, schema: Schema | TwoTierConfig, size: str = "probe", **sizes: Any) -> None:
        config = TwoTierConfig.of(schema, size, **sizes) if isinstance(schema, Schema) else schema
        super().__init__(config)
        self.schema = schema = config.to_schema()
        self.processor: TextProcessor | None = None
        self.words = words = WordEncoder(schema, config)
        self.stems = embedding(schema.stems.rows, config.stem_size)
        width, hidden = words.width + config.stem_size, config.hidden_size
        self.join = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(_DROPOUT), nn.Linear(width, hidden)
        )
        self.sentences = SentenceEncoder(schema, config)
        self.stem_head = Head(hidden, self.stems)
        self.afset_head = Head(hidden, words.afsets) if words.afsets else None
        self.affix_head = Head(hidden, words.affixes) if schema.predict_affixes else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """The layers have set their own."""

    @classmethod
    def from_build(
        cls,
        folder: str | Path,
        size: str = "probe",
        analyzer: Analyzer | str | Path | None = None,
        **sizes: Any,
    ) -> Self:
        """An untrained model for a build's `text` folder, with its analyzer and vocabularies."""
        model = cls(MlmIndex.load(Path(folder, "mlm")).schema, size, **sizes)
        model._attach(Path(folder, "mlm", VOCAB), Path(folder, ANALYZER), analyzer)
        return model

    @classmethod
    def from_pretrained(
        cls, folder: str | Path, *args: Any, analyzer: Analyzer | None = None, **options: Any
    ) -> Any:
        """`analyzer` is the user's own, which is code and so was not saved."""
        loaded = super().from_pretrained(folder, *args, **options)
        saved = Path(folder, options.get("subfolder", ""))
        if (saved / VOCAB).is_dir():
            model = loaded[0] if options.get("output_loading_info") else loaded
            model._attach(saved / VOCAB, saved / ANALYZER, analyzer)
        return loaded

    def save_pretrained(self, save_directory: str | Path, *args: Any, **options: Any) -> None:
        if self.processor and options.get("is_main_process", True):
            self.processor.save(Path(save_directory))
        super().save_pretrained(save_directory, *args, **options)

    def _attach(self, vocab: Path, learned: Path, given: Analyzer | str | Path | None) -> None:
        analyzer = Path(given) if isinstance(given, str) else given
        analyzer = analyzer or (learned if learned.is_dir() else None)
        self.processor = TextProcessor(self.schema, vocab, analyzer)

    @torch.no_grad()
    def fill(self, sentence: str, count: int = 5) -> list[list[Guess]]:
        """The `count` likeliest stems for each `<MSK>` in `sentence`, best first."""
        if not TYPED_MASK.search(sentence):
            raise UserError(f"Write <MSK> in place of the word to guess in {sentence!r}.")
        logits = self.stem_logits(self._reader(sentence).to(self.device))
        return self._reader.guesses(logits, count)

    def embed(self, texts: str | Sequence[str]) -> Tensor:
        """For each text, the mean of its positions' last states. Gradients flow through it."""
        batch = self._reader(texts).to(self.device)
        states = self.hidden_states(*batch.predict_args()[1:-3])
        lengths = batch.input_sequence_lengths
        return torch.stack([own[:n].mean(dim=0) for own, n in zip(states, lengths, strict=True)])

    @property
    def _reader(self) -> TextProcessor:
        if not self.processor:
            raise UserError(
                "This model has no analyzer or vocabularies, so it cannot read text. Make it with "
                "TwoTierModel.from_build, or load it from a folder that has them."
            )
        return self.processor

    def forward(
        self,
        args: Any,
        rel_pos_arr: Tensor | None,
        tokens_lengths: list[int],
        input_sequence_lengths: list[int],
        pos_tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
        predicted_tokens_idx: Tensor,
        predicted_tokens_affixes_idx: Tensor | None,
        predicted_stems: Tensor,
        predicted_afsets: Tensor | None,
        predicted_affixes_prob: Tensor | None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The total, stem, affix-set and affix loss. With nothing to predict, a loss is 0."""
        words = tokens_lengths, input_sequence_lengths, pos_tags, stems, afsets, affixes
        stem, afset, affix = self.logits(args, rel_pos_arr, *words, predicted_tokens_idx)
        stem_loss = _mean_cross_entropy(stem, predicted_stems)
        afset_loss = affix_loss = torch.zeros_like(stem_loss)
        if afset is not None and predicted_afsets is not None:
            afset_loss = _mean_cross_entropy(afset, predicted_afsets)
        if affix is not None and predicted_affixes_prob is not None:
            guessed = affix[predicted_tokens_affixes_idx].log_softmax(dim=1)
            affix_loss = kl_div(guessed, predicted_affixes_prob, reduction="sum")
            affix_loss = affix_loss / max(len(guessed), 1)
        return stem_loss + afset_loss + affix_loss, stem_loss, afset_loss, affix_loss

    @torch.no_grad()
    def predict(
        self,
        args: Any,
        rel_pos_arr: Tensor | None,
        tokens_lengths: list[int],
        input_sequence_lengths: list[int],
        pos_tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
        predicted_tokens_idx: Tensor,
        max_predict_affixes: int,
        proposed_stem_ids: Sequence[int] | Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None, list[list[int]] | None]:
        """The best stems, their probabilities, the same for affix sets, and the best affixes.

        `proposed_stem_ids` limits the choice of stem; probabilities are not renormalised.
        """
        words = tokens_lengths, input_sequence_lengths, pos_tags, stems, afsets, affixes
        stem, afset, affix = self.logits(args, rel_pos_arr, *words, predicted_tokens_idx)
        proposed = range(stem.shape[1]) if proposed_stem_ids is None else proposed_stem_ids
        candidates = torch.as_tensor(proposed, device=stem.device)
        stem_probabilities, best = stem.softmax(dim=1)[:, candidates].max(dim=1)
        afset_probabilities = best_afsets = best_affixes = None
        if afset is not None:
            afset_probabilities, best_afsets = afset.softmax(dim=1).max(dim=1)
        if affix is not None:
            best_affixes = affix.topk(min(max_predict_affixes, affix.shape[1])).indices.tolist()
        return candidates[best], stem_probabilities, best_afsets, afset_probabilities, best_affixes

    def logits(
        self,
        args: Any,
        rel_pos_arr: Tensor | None,
        tokens_lengths: list[int],
        input_sequence_lengths: list[int],
        pos_tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
        predicted_tokens_idx: Tensor,
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """The scores of every stem, affix set and affix at each predicted position."""
        words = tokens_lengths, input_sequence_lengths, pos_tags, stems, afsets, affixes
        hidden = self.hidden_states(rel_pos_arr, *words).flatten(0, 1)[predicted_tokens_idx]
        return (
            self.stem_head(hidden, self.stems),
            self.afset_head(hidden, self.words.afsets) if self.afset_head else None,
            self.affix_head(hidden, self.words.affixes) if self.affix_head else None,
        )

    def hidden_states(
        self,
        rel_pos_arr: Tensor | None,
        tokens_lengths: list[int],
        input_sequence_lengths: list[int],
        pos_tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
    ) -> Tensor:
        """N x S x `hidden_size`."""
        morphemes = self.words(tokens_lengths, pos_tags, stems, afsets, affixes)
        words = self.join(torch.cat([morphemes, self.stems(stems)], dim=1))
        return self.sentences(words, input_sequence_lengths, rel_pos_arr)

    def stem_logits(self, batch: Batch) -> Tensor:
        """The scores of every stem at each position that `batch` predicts."""
        *arguments, _, _ = batch.predict_args()
        return self.logits(*arguments)[0]


def _mean_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits, targets, reduction="sum") / max(len(targets), 1)


AutoConfig.register(TwoTierConfig.model_type, TwoTierConfig)
AutoModel.register(TwoTierConfig, TwoTierModel)
AutoModelForMaskedLM.register(TwoTierConfig, TwoTierModel)
