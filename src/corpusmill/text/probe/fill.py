"""Guessing the hidden words of a typed sentence."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from corpusmill.config.probe import TYPED_MASK
from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.records import Analysis
from corpusmill.text.mlm.collation import collate
from corpusmill.text.mlm.encoder import Encoder
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.morphology.loading import load_analyzer, open_analyzer
from corpusmill.text.probe.model import TwoTierModel
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import MSK, UNK
from corpusmill.workflow.planning.jobs import Outcome


@dataclass(frozen=True)
class Guess:
    stem: str
    probability: float


class Probe:
    """The model in a build's `text/probe`, with the vocabularies and the analyzer beside it.

    Pass `analyzer` if the build did not learn its own. With none, a typed word is read as the
    longest known stem that it starts with.
    """

    def __init__(self, folder: str | Path, analyzer: Analyzer | None = None) -> None:
        text = Path(folder).resolve().parent
        self.model = TwoTierModel.load(Path(folder, "model"))
        self._encoder = Encoder(text / "mlm")
        if self.model.schema.stems != self._encoder.schema.stems:
            raise UserError(f"{folder} is older than {text / 'mlm'}. Build `probe` again.")
        if analyzer is None and (text / "analyzer").is_dir():
            analyzer = load_analyzer(text / "analyzer")
        self._analyzer = analyzer or _StemMatcher(self._encoder.vocabularies)

    @torch.no_grad()
    def fill(self, sentence: str, count: int = 5) -> list[list[Guess]]:
        """The `count` likeliest stems for each `<MSK>` in `sentence`, best first."""
        first, *others = self._analyzer.analyse_sentences(TYPED_MASK.split(sentence))
        if not others:
            raise UserError(f"Write <MSK> in place of the word to guess in {sentence!r}.")
        words, hidden = list(first), []
        for part in others:
            hidden.append(len(words))
            words += [Analysis(MSK, (MSK,)), *part]
        batch = collate([self._encoder.encode(words, mask=hidden)])
        logits = self.model.stem_logits(batch.to(self.model.stems.weight.device))
        stems = self._encoder.vocabularies.reduced_stems
        guesses = []
        for row in logits.softmax(dim=1).cpu().numpy():
            ranked = np.argsort(-row, kind="stable")
            best = ranked[~stems.is_special[ranked]][:count]
            guesses.append([Guess(stems.names[id_], round(float(row[id_]), 6)) for id_ in best])
        return guesses


class _StemMatcher(Analyzer):
    """Stands in for the analyzer of a treebank or a parsed corpus, which is not at hand."""

    def __init__(self, vocabularies: Vocabularies) -> None:
        stems = vocabularies.reduced_stems
        rarest_first = [stems.names[id_] for id_ in np.argsort(stems.counts, kind="stable")]
        self._stems = {name.partition(":")[2].lstrip("▁"): name for name in rarest_first}

    def analyse_words(self, words: list[str]) -> list[Analysis]:
        return [Analysis(stem.partition(":")[0], (stem,)) for stem in map(self._stem, words)]

    def _stem(self, word: str) -> str:
        starts = (word[:end] for end in range(len(word), 0, -1))
        return next((self._stems[start] for start in starts if start in self._stems), UNK)


def fill_masks(
    sentence: str,
    network: Path,
    output: Path,
    model: Path | None = None,
    import_path: Path | None = None,
) -> Outcome:
    """Write the guesses. `model` or `import_path` names an analyzer that was not learned."""
    guesses = Probe(network.parent, open_analyzer(model, import_path)).fill(sentence)
    masks = [[asdict(guess) for guess in mask] for mask in guesses]
    write_json(output, {"version": 1, "sentence": sentence, "masks": masks})
    lines = (
        ", ".join(f"{guess.stem} {guess.probability:.1%}" for guess in mask) for mask in guesses
    )
    return Outcome("\n".join(f"{sentence} -> {line}" for line in lines))
