"""Settings of the analysis of raw text into stems and affixes."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from corpusmill.config.base import ConfigPath, Section


class LearningSettings(Section):
    """The settings that change what is learned."""

    classes: int = Field(32, ge=1, le=256)
    """The most word classes to induce. They stand in for part-of-speech tags."""
    max_words: int = Field(100_000, ge=1)
    """Learn from at most this many distinct words, the commonest. All words are analysed."""
    min_stem_count: int = Field(2, ge=1)
    """A word whose stem occurs less often than this in the training text is cut into subwords."""
    subwords: Literal["sentencepiece", "youtokentome"] = "sentencepiece"
    """What cuts those words. Only `sentencepiece` learns the same pieces in every run."""
    subword_vocab_size: int = Field(2000, ge=100)
    """The most subwords to learn."""


class AnalyzerSettings(LearningSettings):
    training_mb: float = Field(256, gt=0)
    """Learn from about this many megabytes of text at most, in shards drawn from every corpus."""
    model: ConfigPath | None = None
    """Another build's `text/analyzer` folder, to use in place of learning. Unset, with
    `text.vocab.dir`: the analyzer beside that folder."""
    import_path: ConfigPath | None = None
    """Your own analyzer, as `module:name`. The module is installed, or lies beside the config."""
    reads: tuple[ConfigPath, ...] = ()
    """Other files or folders that your own analyzer reads. Text is analysed again when they or
    its module change."""

    @field_validator("import_path")
    @classmethod
    def _names_an_object(cls, path: Path | None) -> Path | None:
        """As a path, it keeps the config's folder, where the module is looked for first."""
        if path and not re.fullmatch(r"\w+(\.\w+)*(?<!\.py):\w+", path.name):
            raise ValueError(f"expected `module:name`, as in `mine:MyAnalyzer`, not {path.name!r}")
        return path

    @model_validator(mode="after")
    def _one_analyzer(self) -> Self:
        if self.model and self.import_path:
            raise ValueError("set `model` or `import_path`, not both")
        if self.reads and not self.import_path:
            raise ValueError("`reads` lists the files of your own analyzer; set `import_path` too")
        return self
