"""The analyzer that is learned from raw text, without labels."""

from pathlib import Path
from typing import Self

from corpusmill.config.analyzer import LearningSettings
from corpusmill.files import write_json
from corpusmill.morphology.analyzer import Analyzer
from corpusmill.morphology.counts import WordCounts
from corpusmill.morphology.loading import HEADER, VERSION
from corpusmill.records import Analysis


def learn_analyzer(counts: WordCounts, settings: LearningSettings, seed: int, folder: Path) -> None:
    folder.mkdir(parents=True)
    write_json(folder / HEADER, {"version": VERSION})


class LearnedAnalyzer(Analyzer):
    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls()

    def analyse_words(self, words: list[str]) -> list[Analysis]:
        return [
            Analysis("I#1", (f"I:{w}",)) if w[0].isalnum() else Analysis("PT", (f"PT:{w}",))
            for w in words
        ]
