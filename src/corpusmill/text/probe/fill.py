"""Guessing the hidden words of a typed sentence."""

from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter
from safetensors.torch import load_file
from transformers.utils.logging import disable_progress_bar

from corpusmill.errors import UserError
from corpusmill.files import read_versioned, write_json
from corpusmill.text.mlm.schema import Schema
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.morphology.loading import open_analyzer
from corpusmill.text.probe.model import TwoTierModel
from corpusmill.text.probe.processor import Guess
from corpusmill.workflow.planning.jobs import Outcome


class Probe:
    """The model in a build's `text/probe`. Pass `analyzer` if the build used your own."""

    def __init__(self, folder: str | Path, analyzer: Analyzer | None = None) -> None:
        saved = Path(folder, "model").resolve()
        if (saved / "model.json").exists():
            self.model = _load_bare_weights(saved, analyzer)
        else:
            self.model = TwoTierModel.from_pretrained(saved, analyzer=analyzer)

    def fill(self, sentence: str, count: int = 5) -> list[list[Guess]]:
        """The `count` likeliest stems for each `<MSK>` in `sentence`, best first."""
        return self.model.fill(sentence, count)


def _load_bare_weights(saved: Path, analyzer: Analyzer | None) -> TwoTierModel:
    """Earlier releases stored the weights alone, and took the rest from the build around them."""
    header = read_versioned(saved / "model.json", "a probe's model", 1)
    model = TwoTierModel.from_build(saved.parents[1], analyzer=analyzer)
    if TypeAdapter(Schema).validate_python(header["schema"]).stems != model.schema.stems:
        raise UserError(f"{saved} is older than the vocabularies. Build `probe` again.")
    weights = load_file(saved / "weights.safetensors").items()
    model.load_state_dict({name.replace(".layer.", ".layers.0."): one for name, one in weights})
    return model.eval()


def fill_masks(
    sentence: str,
    network: Path,
    output: Path,
    import_path: Path | None = None,
) -> Outcome:
    """Write the guesses. `import_path` names the user's own analyzer, which the network lacks."""
    disable_progress_bar()
    guesses = Probe(network.parent, open_analyzer(None, import_path)).fill(sentence)
    masks = [[asdict(guess) for guess in mask] for mask in guesses]
    write_json(output, {"version": 1, "sentence": sentence, "masks": masks})
    lines = (
        ", ".join(f"{guess.stem} {guess.probability:.1%}" for guess in mask) for mask in guesses
    )
    return Outcome("\n".join(f"{sentence} -> {line}" for line in lines))
