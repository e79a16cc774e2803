"""Cleaning on planted faults; its speed beside datatrove, and that of `tokens` beside datasets."""

import gzip
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import messy_text
from benchmarks.messy_text import Planted, distinct, key, write_messy_text
from benchmarks.raw_text import write_raw_text
from benchmarks.support import DATA, ROOT, Usage, build, figure, measure, peer
from corpusmill.corpora.text.sentences import split_sentences
from corpusmill.normalize import normalize
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import all_receipts

_PEER = ROOT / "benchmarks/web_text_peer.py"
_LEFT_OVER = re.compile(r"</?[a-z]+[ />]|&#?\w+;|\[/?b\]|â€|[ÃÄÅ][^\sA-Za-z]|var seen")
_MESSY_MB_PER_MB = 1.75


def run(work: Path, quick: bool) -> None:
    accuracy(work, quick)
    speed(work, *((1, 10) if quick else (10, 100)))


def accuracy(work: Path, quick: bool) -> None:
    kinyarwanda = messy_text.kinyarwanda()[:: 8 if quick else 1]
    for name, lines in ("Kinyarwanda", kinyarwanda), ("Turkish", messy_text.turkish()):
        sentences = distinct([s for line in lines for s in split_sentences(normalize(line))])
        others = [line for line in messy_text.foreign() if len(split_sentences(line)) == 1]
        planted = write_messy_text(work / name / "messy/web", sentences, others, seed=1)
        build(work / name / "messy", _settings("jsonl"), "datasets")
        for label, value in score(planted, exported(work / name / "messy/results")).items():
            figure(f"{name}: {label}", value)
        (work / name / "clean/web").mkdir(parents=True)
        (work / name / "clean/web/a.txt").write_text("\n".join(lines), encoding="utf-8")
        build(work / name / "clean", _settings("jsonl"), "datasets")
        summary = json.loads(
            (work / name / "clean/results/text/mlm/sifted/summary.json").read_text()
        )
        lost = {k: one["sentences"] for k, one in summary["web"]["dropped"].items()}
        shares = (f"{n / summary['web']['sentences']:.2%} {why}" for why, n in sorted(lost.items()))
        figure(f"{name}: the text as published loses", ", ".join(shares) or "nothing")


def exported(results: Path) -> list[str]:
    files = sorted(results.glob("datasets/text/jsonl/*.jsonl.gz"))
    lines = (line for file in files for line in gzip.decompress(file.read_bytes()).splitlines())
    return [sentence for line in lines for sentence in json.loads(line)["text"].split("\n")]


def score(planted: Planted, output: list[str]) -> dict[str, str]:
    """Of a true sentence and its altered copy, either may be the one that stays."""
    found = Counter(map(key, output))
    replaced = {original for original, copy in planted.near if found[key(copy)]}
    outcomes = {
        "true sentences kept": [found[key(s)] > 0 or s in replaced for s in planted.true],
        "near-duplicates gone": [sum(found[k] for k in {*map(key, p)}) < 2 for p in planted.near],
        **{
            f"{kind} gone": [not found[key(line)] for line in getattr(planted, kind)]
            for kind in ("foreign", "boilerplate", "junk")
        },
    }
    scores = {
        label: f"{sum(own) / len(own):.1%} of {len(own):,}" for label, own in outcomes.items()
    }
    left = sum(bool(_LEFT_OVER.search(line)) for line in output)
    return scores | {"sentences with markup or mojibake": str(left)}


def speed(work: Path, small_mb: float, large_mb: float) -> None:
    peaks = []
    for mb in small_mb, large_mb:
        folder = work / f"{mb}"
        size = _write_web(folder, mb)
        cleaning = build(folder, _settings("jsonl"), "datasets")
        figure(f"cleaning and deduplicating {size:.0f} MB", _described(cleaning))
        tokens = build(folder, _settings("jsonl", "tokens"), "datasets")
        figure("  `tokens`, with learning its tokenizer", _described(tokens))
        peaks.append((cleaning.peak_mb, tokens.peak_mb))
        for rule, (seconds, peak_mb) in _by_rule(folder / "results").items():
            figure(f"  jobs of {rule}", f"{seconds:.1f} s, {peak_mb} MB")
    growth = ", ".join(f"{large / small:.2f}" for small, large in zip(*peaks, strict=True))
    figure("memory at ten times the text: cleaning, `tokens`", f"{growth} (target: 1.3)")
    _compare("datasets.map", tokens, measure(sys.executable, "-P", _PEER, "map", folder), 2)
    if programs := peer("datatrove"):
        _compare(
            "datatrove", cleaning, measure(programs / "python", "-P", _PEER, "clean", folder), 3
        )


def _write_web(folder: Path, mb: float) -> float:
    folder.mkdir(parents=True)
    write_raw_text(DATA / "kinyarwanda-sentences", folder / "true.txt", mb / _MESSY_MB_PER_MB)
    sentences = [line for line in (folder / "true.txt").read_text("utf-8").split("\n") if line]
    write_messy_text(folder / "web", sentences, messy_text.foreign(), seed=0)
    (folder / "documents").mkdir()  # The same pages, in the form that datatrove reads.
    for file in sorted((folder / "web").iterdir()):
        pages = re.split(r"(?<!= 1;)\n\n", file.read_text("utf-8"))
        lines = (json.dumps({"text": page}, ensure_ascii=False) + "\n" for page in pages)
        (folder / "documents" / f"{file.stem}.jsonl").write_text("".join(lines), encoding="utf-8")
    return sum(file.stat().st_size for file in (folder / "web").iterdir()) / 1e6


def _settings(*formats: str) -> dict[str, Any]:
    text = {"corpora": {"web": {"path": "web"}}, "clean": True, "deduplicate": True}
    return {"text": text | {"export": {"formats": list(formats)}}}


def _by_rule(results: Path) -> dict[str, tuple[float, int]]:
    rules: dict[str, tuple[float, int]] = {}
    for name, receipt in sorted(all_receipts(Layout(results)).items()):
        seconds, peak_mb = rules.get(rule := name.partition("/")[0], (0, 0))
        rules[rule] = seconds + receipt.seconds, max(peak_mb, receipt.peak_mem_mb)
    return rules


def _described(usage: Usage) -> str:
    return f"{usage.seconds:.1f} s, {usage.cpu_seconds:.1f} s of processor, {usage.peak_mb:.0f} MB"


def _compare(name: str, ours: Usage, theirs: Usage, target: int) -> None:
    ratios = f"{theirs.seconds / ours.seconds:.1f} and {theirs.cpu_seconds / ours.cpu_seconds:.1f}"
    figure(f"  {name}", f"{_described(theirs)}: {ratios} times (target: {target})")
