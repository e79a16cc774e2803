"""Real sentences, made as messy as the web, with a record of what was planted."""

import html
import random
from dataclasses import dataclass, field
from pathlib import Path

import ftfy.bad_codecs  # noqa: F401 - Windows-1252 as browsers read it.

from benchmarks.support import DATA
from corpusmill.normalize import caseless, normalize

_PAGE_SENTENCES = 12
_PAGES_IN_A_FILE = 200
_JUNK = (
    "function(e){return e&&e.length>{n}?e[0]:null};",
    "{n} 12.50 13.75 | 2019-03-{n} | 44 %",
    ".post-{n} { margin: 0 auto; color: #333; }",
    "https://example.org/?p={n}",
)
_WRAPPERS = (
    "<p>{}</p>",
    '<div class="entry"><span style="color:#333">{}</span></div>',
    "{}<br />",
    "&nbsp;{}&nbsp;",
    '<li><a href="/a?b=1&amp;c=2">{}</a></li>',
    "[b]{}[/b]",
    "&lt;p&gt;{}&lt;/p&gt;",
    "{}\n<script>\nvar seen = 1;\n\nshow(seen)\n</script>",
)


@dataclass
class Planted:
    true: list[str] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)
    boilerplate: list[str] = field(default_factory=list)
    junk: list[str] = field(default_factory=list)
    near: list[tuple[str, str]] = field(default_factory=list)
    """Each altered copy, after its original."""


def key(sentence: str) -> str:
    return "".join(filter(str.isalnum, caseless(sentence)))


def distinct(lines: list[str]) -> list[str]:
    return list({key(line): normalize(line) for line in lines if key(line)}.values())


def kinyarwanda() -> list[str]:
    return _lines(DATA / "kinyarwanda-sentences", "*.txt")


def turkish() -> list[str]:
    rows = _lines(DATA / "ud-turkish-boun", "*.conllu")
    return [row.partition("= ")[2] for row in rows if row.startswith("# text")]


def foreign() -> list[str]:
    """Nine languages, of which Swahili and Mboshi are related to Kinyarwanda."""
    lines = _lines(DATA / "voices", "*/**/*.txt") + _lines(DATA / "mboshi/test", "**/*.txt")
    lines += _lines(DATA / "librispeech-hour", "**/*.lab")
    return distinct([" ".join(line.split()[:16]).capitalize() for line in lines])


def write_messy_text(folder: Path, sentences: list[str], others: list[str], seed: int) -> Planted:
    """Pages with altered copies, their site's boilerplate, and `others` while they last."""
    draw, planted = random.Random(seed), Planted()
    sentences, others = (draw.sample(lines, len(lines)) for lines in (sentences, others))
    frames = [sentences.pop() for _ in range(9)]
    pages: list[list[str]] = []
    for start in range(0, len(sentences), _PAGE_SENTENCES):
        page = sentences[start : start + _PAGE_SENTENCES]
        planted.true += page
        if draw.random() < 0.06:
            pages.append(_copies(page, 0.3, draw, planted))
        page += _copies(draw.sample(planted.true, draw.random() < 0.6), 1, draw, planted)
        for _ in range(min(len(others), draw.choice([0, 0, 1, 4]))):
            planted.foreign.append(others.pop())
            page.insert(draw.randrange(len(page)), planted.foreign[-1])
        if draw.random() < 0.3:
            planted.junk.append(draw.choice(_JUNK).replace("{n}", str(start)))
            page.append(planted.junk[-1])
        pages.append(_framed(page, frames, draw, planted))
    draw.shuffle(pages)
    folder.mkdir(parents=True)
    for start in range(0, len(pages), _PAGES_IN_A_FILE):
        some = pages[start : start + _PAGES_IN_A_FILE]
        texts = ("".join(_spoiled(line, draw) + "\n" for line in page) for page in some)
        (folder / f"{start:07}.txt").write_text("\n".join(texts), encoding="utf-8")
    return planted


def _lines(folder: Path, pattern: str) -> list[str]:
    texts = (file.read_text(encoding="utf-8") for file in sorted(folder.glob(pattern)))
    return [line for text in texts for line in text.splitlines() if line.strip()]


def _copies(lines: list[str], share: float, draw: random.Random, planted: Planted) -> list[str]:
    copies = [_altered(line, draw) if draw.random() < share else line for line in lines]
    planted.near += [pair for pair in zip(lines, copies, strict=True) if pair[0] != pair[1]]
    return copies


def _altered(sentence: str, draw: random.Random) -> str:
    """In its case or punctuation, by a letter, or by a word if it has six."""
    words = sentence.split()
    place, kind = draw.randrange(len(words)), draw.randrange(6 if len(words) >= 6 else 3)
    word = words[place]
    if kind < 2:
        return sentence.upper() if kind else sentence.replace(",", "").rstrip(".?") + " !"
    changes = [word[:1] + word[2:]], [], [word, draw.choice(words)], [draw.choice(words)]
    return " ".join(words[:place] + changes[kind - 2] + words[place + 1 :])


def _framed(page: list[str], frames: list[str], draw: random.Random, planted: Planted) -> list[str]:
    """The boilerplate of three sites, mostly in the corpus's own language."""
    site = draw.randrange(3)
    head, foot, dated = frames[3 * site : 3 * site + 3]
    dated = f"{dated.rstrip('.?!')} {draw.randint(1, 28)}/{draw.randint(1, 12)}/2020"
    frame = [head, dated, foot, "Copyright 2021 All rights reserved"]
    planted.boilerplate += frame
    return frame[:2] + page + frame[2:]


def _spoiled(line: str, draw: random.Random) -> str:
    if draw.random() < 0.3:
        line = line.replace("'", "’").encode().decode("sloppy-windows-1252")
    elif draw.random() < 0.2:
        line = html.escape(line).encode("ascii", "xmlcharrefreplace").decode()
    return draw.choice(_WRAPPERS).replace("{}", line) if draw.random() < 0.5 else line
