"""Chapters whose numbers are rewritten in digits, and whose titles and months are abbreviated.

The original transcripts say how each number was spoken. Aligned as they are, they give the times
of the spoken words, inside which no clip may start or end.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.alignment_corpora import HOUR, recordings, samples, save, transcript
from benchmarks.support import build, figure

_CARDINALS = (
    "o one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth "
    "thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth thousandth"
)
_NUMBERS = [*range(20), *range(20, 101, 10), 1000]
_VALUES = {
    w: n for own in (_CARDINALS, _ORDINALS) for w, n in zip(own.split(), _NUMBERS, strict=True)
}
_WORD = rf"(?:{'|'.join(_VALUES)})\b"
_SPOKEN = re.compile(
    rf"\b(?:a (?=hundred|thousand))?{_WORD}"
    rf"(?: {_WORD}|(?:(?<=hundred)|(?<=thousand)) and {_WORD}| and twent(?:y|ieth)\b)*"
    r"(?!')(?: pounds)?"
)
_PRONOUNS = ("o", "one", "first", "second")  # Alone, these are seldom written in digits.
_TITLES = {"mister": "Mr.", "missus": "Mrs.", "saint": "St."}
_MONTHS = {"january": "Jan.", "february": "Feb.", "september": "Sept.", "december": "Dec."}
_ENDINGS = {1: "st", 2: "nd", 3: "rd"}
_TOLERANCE_S = 0.03


def run(work: Path, quick: bool) -> None:
    chapters = groupby(recordings(HOUR), lambda file: file.stem.rpartition("-")[0])
    spoken: dict[str, list[tuple[str, str]]] = {}
    for name, files in ((name, [*own][: 8 if quick else None]) for name, own in chapters):
        text = " ".join(map(transcript, files)).lower()
        spoken[name] = [*_rewritten(text)]
        audio = np.concatenate([*map(samples, files)])
        save(work / f"words/audio/{name}.flac", audio, text)
        save(work / f"digits/audio/{name}.flac", audio, " ".join(w for w, _ in spoken[name]))
    corpora = {"c": {"path": "audio", "language": "en"}}
    replace = [[rf"\b{re.escape(short)}", word] for word, short in _TITLES.items()]
    normalize = {"numbers": "spell", "replace": replace}
    plain = build(work / "words", {"speech": {"corpora": corpora}}, "words")
    spelled = build(
        work / "digits", {"speech": {"corpora": corpora, "normalize": normalize}}, "words"
    )
    clips = _clips(work / "digits")
    _report_spelling(spoken, clips)
    _report_edges(clips, _clips(work / "words"))
    figure(
        "CPU seconds, in words and in digits", f"{plain.cpu_seconds:.0f}, {spelled.cpu_seconds:.0f}"
    )


def _rewritten(text: str) -> Iterator[tuple[str, str]]:
    """Each written word, and what was said for it."""
    before = ""
    for part in re.findall(rf"{_SPOKEN.pattern}|\S+", text):
        is_number = _SPOKEN.fullmatch(part) and part not in _PRONOUNS
        yield (
            _digits(part, before in _MONTHS) if is_number else (_TITLES | _MONTHS).get(part, part),
            part,
        )
        before = part


def _digits(spoken: str, is_date: bool) -> str:
    words = [word for word in spoken.split() if word in _VALUES]
    values = [_VALUES[word] for word in words]
    if len(values) > 1 and 10 < values[0] < 20 and values[1] < 100:
        return str(100 * values[0] + sum(values[1:]))
    total = 0
    for value in values:
        last = total % 1000
        total += value if value < 100 else (last or 1) * value - last
    if words[-1] in _ORDINALS.split() and not is_date:
        return f"{total}{_ENDINGS.get(total % 10 * (not 10 < total < 14), 'th')}"
    return "£" * spoken.endswith("pounds") + f"{total:,}"


def _clips(folder: Path) -> list[dict]:
    lines = (folder / "results/speech/c/words.jsonl").read_text("utf-8").splitlines()
    return sorted(map(json.loads, lines), key=lambda clip: (clip["source_id"], clip["start"]))


def _report_spelling(spoken: dict[str, list[tuple[str, str]]], clips: list[dict]) -> None:
    found = [word for clip in clips for word in clip["words"]]
    pairs = zip((pair for name in sorted(spoken) for pair in spoken[name]), found, strict=True)
    numbers = [
        (written, said, word.get("spelled", "").replace("oh-", "o ").replace("-", " "))
        for (written, said), word in pairs
        if re.search(r"\d", written)
    ]
    wrong = [number for number in numbers if number[1] != number[2]]
    figure(f"of {len(numbers)} numbers, spelled as spoken", f"{1 - len(wrong) / len(numbers):.1%}")
    for written, said, spelled in wrong:
        figure(f"  {written}, spoken as {said}", spelled)


def _report_edges(clips: list[dict], reference: list[dict]) -> None:
    words = [(clip["source_id"], word) for clip in reference for word in clip["words"]]
    inside = [
        f"{word['word']} at {edge_s:.2f} s of {name}"
        for clip in clips
        for edge_s in (clip["start"], clip["end"])
        for name, word in words
        if name == clip["source_id"]
        and word["start"] + _TOLERANCE_S < edge_s < word["end"] - _TOLERANCE_S
    ]
    figure(
        f"of {2 * len(clips)} edges of clips, inside a word", f"{len(inside)} {', '.join(inside)}"
    )
