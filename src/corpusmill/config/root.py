"""The whole config."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, field_validator, model_validator

from corpusmill.config.base import ConfigPath, Section
from corpusmill.config.compute import ComputeSettings
from corpusmill.config.speech.section import SpeechSettings
from corpusmill.config.text.section import TextSettings
from corpusmill.config.tokenizers import TokenizerSettings
from corpusmill.runtime.devices import DeviceSetting
from corpusmill.stages import TARGETS

if TYPE_CHECKING:
    Target = str
else:
    Target = Literal[*TARGETS]

# Folders that lie beside the corpora's own, under speech/ and text/.
_RESERVED_NAMES = {
    "text": {"analyzer", "counts", "vocab", "mlm", "probe", "dropped.tsv"},
    "speech": {"aligner", "recogniser", "training"},
}


class Config(Section):
    output_dir: ConfigPath = Field(Path("results"), validate_default=True)
    """Where everything is written."""
    seed: int = Field(0, ge=0, lt=2**32)
    """The source of all randomness."""
    device: DeviceSetting = "auto"
    """Where networks run. `auto` takes a GPU if the job has one."""
    targets: tuple[Target, ...] | None = Field(None, min_length=1)
    """What to build when the command names nothing. Unset: all that the corpora allow, but
    `recogniser` and `probe`."""
    max_rejected_share: float = Field(0.5, ge=0, le=1)
    """The build fails when more than this share of a corpus's records is rejected."""
    compute: ComputeSettings = ComputeSettings()
    tokenizers: TokenizerSettings = TokenizerSettings()
    speech: SpeechSettings = SpeechSettings()
    text: TextSettings = TextSettings()

    @property
    def sections(self) -> dict[str, list[str]]:
        """Those that have corpora, with their names."""
        names = {"speech": [*self.speech.corpora], "text": [*self.text.corpora]}
        return {section: corpora for section, corpora in names.items() if corpora}

    @field_validator("output_dir")
    @classmethod
    def _no_wildcards(cls, path: Path) -> Path:
        if set(str(path)) & set("{}\n"):
            raise ValueError(f"{path} has a brace or a line break, which Snakemake cannot take")
        return path

    @model_validator(mode="after")
    def _usable_corpora(self) -> Self:
        if not self.sections:
            raise ValueError("there is no corpus: add one under speech.corpora or text.corpora")
        for section, corpora in self.sections.items():
            for name in corpora:
                if name.lower() in _RESERVED_NAMES[section] or not _is_folder_name(name):
                    raise ValueError(
                        f"{section}.corpora: {name!r} cannot name a corpus's folder; rename it"
                    )
        return self


def _is_folder_name(name: str) -> bool:
    return name[:1] not in ". " and name.isprintable() and not set(name) & set("/\\{}")


def corpus_name(path: Path) -> str:
    """A valid name for the corpus at `path`."""
    name = path.name.partition(".")[0]
    reserved = set().union(*_RESERVED_NAMES.values())
    return name if _is_folder_name(name) and name.lower() not in reserved else "corpus"
