"""A small rule-based analyzer of English, to copy when you write your own."""

import csv
from pathlib import Path

from corpusmill.morphology import Analysis, Analyzer

ENDINGS = {"ing": "V", "ed": "V", "ly": "ADV", "s": "N"}
MIN_STEM_LETTERS = 3


class English(Analyzer):
    def __init__(self) -> None:
        with Path(__file__).with_name("irregular.csv").open(encoding="utf-8", newline="") as file:
            self.irregular = {row["word"]: row for row in csv.DictReader(file)}

    def analyse_words(self, words: list[str]) -> list[Analysis]:
        return [self.analyse_word(word) for word in words]

    def analyse_word(self, word: str) -> Analysis:
        if row := self.irregular.get(word):
            return inflected(row["tag"], row["stem"], row["ending"])
        for ending, tag in ENDINGS.items():
            stem = word.removesuffix(ending)
            if stem != word and len(stem) >= MIN_STEM_LETTERS:
                return inflected(tag, stem, ending)
        if word[0].isalnum():
            return Analysis("WORD", stems=(f"EN:{word}",))
        return Analysis("PT", stems=(f"PT:{word}",))


def inflected(tag: str, stem: str, ending: str) -> Analysis:
    return Analysis(tag, stems=(f"EN:{stem}",), affixes=(f"{tag}:1:{ending}",))
