"""Segmentation beside Morfessor, agreement with real analyses, and the probe."""

import importlib.util
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import conllu

from benchmarks import messy_text
from benchmarks.support import BIN, DATA, Usage, build, figure, measure
from corpusmill.morphology import load_analyzer
from corpusmill.normalize import fold, tokens

TURKISH = DATA / "ud-turkish-boun/tr_boun-ud-dev.conllu"

Gold = dict[str, tuple[str, str]]
"""Each word's commonest stem and tag."""


def run(work: Path, quick: bool) -> None:
    czech(work, czech_gold("dev"))
    if not quick:
        czech(work, czech_gold("train", "dev"))
    steps = 20 if quick else None
    raw = "kinyabert/qnli/dev_input0_raw.txt" if quick else "kinyabert/qnli/dev_input1_raw.txt"
    probe(work / "rw", "Kinyarwanda raw text", {"path": str(DATA / raw)}, steps)
    agreement(work / "rw", "KinyaBERT's analyses", kinyarwanda_gold())
    probe(work / "ud", "the Turkish treebank", {"path": str(TURKISH), "format": "conllu"}, steps)
    compare(work / "rw-raw", "Kinyarwanda", messy_text.kinyarwanda()[:: 20 if quick else 1], steps)
    compare(work / "tr-raw", "Turkish", messy_text.turkish(), steps)
    words = [[w["form"] for w in s if isinstance(w["id"], int)] for s in turkish_sentences()]
    (work / "tr.txt").write_text("\n".join(map(" ".join, words)), "utf-8")
    build(work / "tr", {"text": {"corpora": {"tr": {"path": str(work / "tr.txt")}}}}, "vocab")
    agreement(work / "tr", "Turkish lemmas and UPOS", turkish_gold())


def czech(work: Path, gold: dict[str, list[str]]) -> None:
    """Both programs get the bare words, and are timed from start to exit."""
    words, table = work / "words.txt", work / "cuts.txt"
    words.write_text("\n".join(gold) + "\n", "utf-8")

    def report(program: str, usage: Usage) -> None:
        cuts = [line.split("\t")[-1].split() for line in table.read_text("utf-8").splitlines()]
        f1 = morpheme_f1(gold, dict(zip(gold, cuts, strict=True)))
        figure(f"Czech, {len(gold):,} words: {program}", f"F1 {f1:.1f} in {usage.seconds:.1f} s")

    ours = measure(BIN / "corpusmill", "segment", words, table)
    report("corpusmill segment", ours)
    if importlib.util.find_spec("morfessor") is None:
        print("  Morfessor is not installed; skipping it")
        return
    options = ["--randseed", 1, "--encoding", "utf-8", "-t", words, "-T", words, "-o", table]
    theirs = measure(BIN / "morfessor", *options)
    report("Morfessor 2.0", theirs)
    figure("  times as fast as Morfessor", f"{theirs.seconds / ours.seconds:.1f}")


def compare(folder: Path, name: str, lines: list[str], steps: int | None) -> None:
    """The two-tier model beside a subword model, on raw text."""
    folder.mkdir()
    (folder / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    text = {"corpora": {"text": {"path": "text.txt"}}, "deduplicate": True}
    text |= {"mlm": {"held_out": 0.2}, "probe": {"steps": steps, "subwords": True}}
    build(folder, {"text": text}, "probe", "--until", "compare_with_subwords")
    result = json.loads((folder / "results/text/probe/comparison.json").read_text())
    for model in ("two_tier", "subwords"):
        value = "{accuracy:.1%}, with {parameters:,} parameters".format(**result[model])
        figure(f"{name}: words put in their place by {model}", value)
    figure(
        "  of", "{pairs:,} pairs, after {steps} steps; error {standard_error:.1%}".format(**result)
    )


def probe(folder: Path, name: str, corpus: dict[str, str], steps: int | None) -> None:
    usage = build(
        folder, {"text": {"corpora": {"text": corpus}, "probe": {"steps": steps}}}, "probe"
    )
    result = json.loads((folder / "results/text/probe/result.json").read_text())
    figure(
        f"Held-out stem loss on {name}",
        "{held_out_loss:.2f}, unigram {unigram_loss:.2f} ({steps} steps; ".format(**result)
        + f"whole build {usage.seconds:.0f} s)",
    )


def agreement(folder: Path, name: str, gold: Gold) -> None:
    """Over distinct words, beside an analyzer that leaves each whole and gives all one class."""
    analyses = load_analyzer(folder / "results/text/analyzer").analyse_words(list(gold))
    stems = {
        word: analysis.stems[0][2:] if analysis.stems[0].startswith("I:") else word
        for word, analysis in zip(gold, analyses, strict=True)
    }
    figure(f"Agreement with {name}", f"{len(gold):,} words")
    for label, score in (("same stem, %", exact_stems), ("words grouped by stem, F1", grouping_f1)):
        whole = score(gold, {word: word for word in gold})
        figure(f"  {label}", f"{score(gold, stems):.1f}, whole words {whole:.1f}")
    found, one = tag_accuracy(gold, [a.tag for a in analyses]), tag_accuracy(gold, [""] * len(gold))
    figure("  induced classes, many-to-one accuracy, %", f"{found:.1f}, one class {one:.1f}")


def tag_accuracy(gold: Gold, classes: Sequence[str]) -> float:
    """With each class standing for the tag that most of its words have."""
    pairs = Counter(zip(classes, (tag for _, tag in gold.values()), strict=True))
    best = {name: count for (name, _), count in reversed(pairs.most_common())}
    return 100 * sum(best.values()) / len(gold)


def czech_gold(*splits: str) -> dict[str, list[str]]:
    """Without the few entries that are phrases."""
    texts = [(DATA / f"czech-morphemes/ces.word.{s}.tsv").read_text("utf-8") for s in splits]
    rows = [line.split("\t") for text in texts for line in text.splitlines()]
    return {row[0]: row[1].replace("@@", "").split() for row in rows if " " not in row[0]}


def morpheme_f1(gold: Mapping[str, Sequence[str]], found: Mapping[str, Sequence[str]]) -> float:
    """SIGMORPHON 2022's measure: longest common subsequences of morphemes, pooled over words."""
    shared = sum(_common_length(gold[word], found[word]) for word in gold)
    return 200 * shared / sum(len(gold[word]) + len(found[word]) for word in gold)


def _common_length(left: Sequence[str], right: Sequence[str]) -> int:
    row = [0] * (len(right) + 1)
    for item in left:
        above, row = row, [0]
        for index, other in enumerate(right):
            row.append(above[index] + 1 if item == other else max(row[-1], above[index + 1]))
    return row[-1]


def kinyarwanda_gold() -> Gold:
    """KinyaBERT's analyses, from the lines whose words pair off with the raw text's."""
    folder = DATA / "kinyabert"
    stems, tags = (
        dict(reversed(line.rsplit("\t", 1)) for line in path.read_text("utf-8").split("\n") if line)
        for path in (folder / f"vocab/{kind}_vocab_idx.tsv" for kind in ("stem", "pos_tag"))
    )
    raw, parsed = (
        (folder / f"qnli/dev_input1_{form}.txt").read_text("utf-8").split("\n")
        for form in ("raw", "parsed")
    )
    seen: Counter[tuple[str, str, str]] = Counter()
    for line, analysed in zip(raw, parsed, strict=True):
        words = [w for w in tokens(fold(line).replace("'", " ")) if w[0].isalnum()]
        ids = [(t, s) for t, s in re.findall(r"/(\d+):(\d+)", analysed) if tags[t][:2] != "PT"]
        if len(words) == len(ids):
            for word, (tag, stem) in zip(words, ids, strict=True):
                group, _, text = stems[stem].partition(":")
                if group not in ("T", "?"):  # Subwords, and stems whose names are unpublished.
                    seen[word, text.lstrip("▁"), tags[tag].partition("#")[0]] += 1
    return {word: (stem, tag) for (word, stem, tag), _ in reversed(seen.most_common())}


def turkish_sentences() -> list[conllu.TokenList]:
    return conllu.parse(TURKISH.read_text("utf-8"))


def turkish_gold() -> Gold:
    seen = Counter(
        (fold(word["form"]), fold(word["lemma"]), word["upos"])
        for sentence in turkish_sentences()
        for word in sentence
        if isinstance(word["id"], int) and word["form"].isalpha()
    )
    return {word: (stem, tag) for (word, stem, tag), _ in reversed(seen.most_common())}


def exact_stems(gold: Gold, stems: Mapping[str, str]) -> float:
    return 100 * sum(stems[word] == stem for word, (stem, _) in gold.items()) / len(gold)


def grouping_f1(gold: Gold, stems: Mapping[str, str]) -> float:
    """B-cubed F1 of the groups of words that share a stem, however it is spelt."""
    pairs = [(stem, stems[word]) for word, (stem, _) in gold.items()]
    both, (true, found) = Counter(pairs), map(Counter, zip(*pairs, strict=True))
    precision = sum(both[pair] / found[pair[1]] for pair in pairs)
    recall = sum(both[pair] / true[pair[0]] for pair in pairs)
    return 200 * precision * recall / (precision + recall) / len(pairs)
