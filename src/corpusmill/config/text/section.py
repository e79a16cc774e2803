"""The `text` section."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from corpusmill.config.base import ConfigPath, Section
from corpusmill.config.corpora import TextCorpus
from corpusmill.config.text.analyzer import AnalyzerSettings
from corpusmill.config.text.cleaning import CleanSettings
from corpusmill.config.text.probe import ProbeSettings

Sampling = Literal["sequential", "random_restart"]


class MinCounts(Section):
    noun: PositiveInt | None = None
    """Stems of the groups `N` and `NOUN` seen fewer times than this become `<UNK>`. Unset: 200,
    lowered as `coverage` requires."""
    verb: PositiveInt | None = None
    """The same for `V` and `VERB`. Unset: 100, lowered likewise."""
    proper_noun: PositiveInt | None = None
    """For `NP` and `PROPN`. Unset: 200, lowered likewise."""
    other_inflected: PositiveInt | None = None
    """For `QA`, `PO`, `DE`, `NU`, `OT`, `ADJ`, `ADV` and `NUM`. Unset: 20, lowered likewise."""
    subword: PositiveInt | None = None
    """For `T`, the pieces of unsplit words. Unset: 200, lowered likewise."""
    induced: PositiveInt | None = None
    """For `I`, the learned analyzer's stems. Unset: 100, lowered likewise."""
    other: PositiveInt | None = None
    """For every other group. Unset: 20, lowered likewise."""


class AffixSetSettings(Section):
    max_size: PositiveInt = 10_000
    """The most frequent sets to keep. A rarer one loses affixes until it is a kept one."""
    dictionary: ConfigPath | None = None
    """An existing CSV of `KEY,COUNT` rows, if it is not in `text.vocab.dir`."""
    map: ConfigPath | None = None
    """An existing CSV of `RARE_KEY,KEPT_KEY` rows, if it is not in `text.vocab.dir`."""


class VocabSettings(Section):
    dir: ConfigPath | None = None
    """Frozen vocabularies: a folder of KinyaBERT's TSVs, or another build's `text/vocab`. What
    they lack becomes `<UNK>`. Unset: count them from the corpora."""
    min_counts: MinCounts = MinCounts()
    coverage: float = Field(0.98, ge=0, le=1)
    """The default `min_counts` are lowered together until the kept stems cover this share of the
    text. It does not apply to frozen vocabularies."""
    affix_sets: AffixSetSettings = AffixSetSettings()


class ParsedSettings(Section):
    write: bool = False
    """Whether `vocab` also writes each corpus in KinyaBERT's format, as `text/NAME/parsed.txt`."""
    tfidf: bool = False
    """Whether a word's score there is its TF-IDF in its document. Otherwise it is its stem's IDF,
    or the score that a `parsed` corpus gave it."""
    tfidf_range: tuple[float, float] = (0.01, 0.24)
    """The TF-IDF values that are squashed to nearly 0 and to nearly 1."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.tfidf_range[0] >= self.tfidf_range[1]:
            raise ValueError("tfidf_range must be [low, high], with low below high")
        if self.tfidf and not self.write:
            raise ValueError("tfidf has no effect without `write: true`")
        return self


class MaskingSettings(Section):
    rate: float = Field(0.15, ge=0, le=1)
    """The share of positions to predict."""
    masked: float = Field(0.8, ge=0, le=1)
    """The share of those that become `<MSK>`."""
    replaced: float = Field(0.1, ge=0, le=1)
    """The share of those that get a random tag, stem and affix set. The rest stay unchanged."""
    keep_affixes: float = Field(0.3, ge=0, le=1)
    """The share of masked and replaced words that keep their affixes."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if round(self.masked + self.replaced, 9) > 1:
            raise ValueError(
                f"masked ({self.masked:g}) and replaced ({self.replaced:g}) add up to more than 1"
            )
        return self


class MlmSettings(Section):
    max_seq_len: int = Field(512, ge=2)
    """The most positions in an item, `<CLS>` included."""
    epochs: int = Field(1, ge=0)
    """Epochs whose masks are stored. The dataset draws those of any other as it reads."""
    rel_pos_max_distance: int = Field(0, ge=0)
    """How far POS-aware relative positions reach. 0: none. KinyaBERT trains with 5."""
    use_afsets: bool = True
    """Whether batches have affix sets, as inputs and as targets."""
    predict_affixes: bool = True
    """Whether batches have the affixes of predicted words as targets."""
    sampling: Sampling = "sequential"
    """`sequential` covers the text exactly once an epoch. With `random_restart`, each item starts
    at a random sentence, anew in each epoch."""
    held_out: float = Field(0, ge=0, lt=1)
    """The share of the text that goes to the split `held_out`, and that the analyzer, the
    vocabularies and the tokenizers do not learn from."""
    masking: MaskingSettings = MaskingSettings()


class TextExportSettings(Section):
    formats: tuple[Literal["jsonl", "tokens"], ...] = ()
    """What `datasets` writes under `datasets/text`. `tokens` has rows of `text.mlm.max_seq_len`."""
    vocab_size: int = Field(32_000, ge=1, le=1_000_000)
    """Of the tokenizer of `tokens`. It shrinks if the text cannot fill it."""
    training_mb: float = Field(10, gt=0)
    """That tokenizer is learned from a sample of at most about this much text."""


class TextSettings(Section):
    corpora: dict[str, TextCorpus] = Field(default_factory=dict)
    """The text corpora, by name."""
    shard_mb: float = Field(64, gt=0)
    """About this many megabytes of text to a shard."""
    clean: CleanSettings | None = None
    deduplicate: bool = False
    """Whether to keep only one copy of a sentence or a document, over all the corpora, even if the
    copies differ slightly."""
    analyzer: AnalyzerSettings = AnalyzerSettings()
    vocab: VocabSettings = VocabSettings()
    parsed: ParsedSettings = ParsedSettings()
    mlm: MlmSettings = MlmSettings()
    probe: ProbeSettings = ProbeSettings()
    export: TextExportSettings = TextExportSettings()

    @property
    def is_sifted(self) -> bool:
        """Whether the sentences are written out, and each is given a fate."""
        return bool(self.clean or self.deduplicate or self.mlm.held_out or self.export.formats)

    @field_validator("clean", mode="before")
    @classmethod
    def _as_switch(cls, value: Any) -> Any:
        if isinstance(value, bool | str):  # Snakemake's `--config` leaves `true` a string.
            return {"true": {}, "false": None}.get(str(value).lower(), value)
        return value

    @model_validator(mode="after")
    def _has_the_text(self) -> Self:
        parsed = [name for name, corpus in self.corpora.items() if corpus.format == "parsed"]
        if self.export.formats and parsed:
            raise ValueError(
                f"`export` needs text, and the `parsed` corpus {parsed[0]} has only ids"
            )
        is_raw = all(one.format in ("raw", "transcripts") for one in self.corpora.values())
        if self.probe.subwords and not (is_raw and self.mlm.held_out):
            raise ValueError("probe.subwords needs mlm.held_out, and only raw text or transcripts")
        if "tokens" in self.export.formats and self.mlm.max_seq_len < 3:
            raise ValueError("`tokens` needs an mlm.max_seq_len of 3 at least")
        return self
