"""Opening and searching a large build in `corpusmill review`, beside a repeated dry-run."""

import io
import json
import random
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import av
import numpy as np
import soundfile
from playwright.sync_api import Page, sync_playwright

from benchmarks.support import DATA, RUN, dry_run, figure
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write
from tests.review.pretend import WORD_S, pretend_build
from tests.support import Project

_SETTINGS = {"speech": {"corpora": {"many": {"path": "corpus"}}}}
_WORDS_TO_AN_UTTERANCE = 26
_SEARCHES = {
    "the commonest word": "mu",
    "a phrase": "mu Rwanda",
    "part of a word": "*kor*",
    "part of an id": "speaker1-12",
    "nothing": "qqq",
}
_CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "mp3", "opus": "libopus", "m4a": "aac"}
_RATE = 16000


def run(work: Path, quick: bool) -> None:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        print("  chromium is not installed; skipping")
        return
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        _many(work / "many", 2_000 if quick else 100_000, browser.new_page())
    _long(work / "long", 5 if quick else 60)


@contextmanager
def _serving(results: Path) -> Iterator[tuple[str, int]]:
    command = [*RUN, "corpusmill", "review", results]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0], server.pid
        finally:
            server.terminate()


def _many(folder: Path, utterances: int, page: Page) -> None:
    """The words are evenly spaced, with a phone for each letter, so nothing is aligned."""
    _write_many(folder / "corpus", utterances)
    _, *repeats = (dry_run(folder, _SETTINGS).seconds for _ in range(4))
    dry_run_s = statistics.median(repeats)
    figure(f"repeated dry-run, {utterances:,} utterances", f"{dry_run_s:.1f} s")
    (scans,) = folder.glob(".snakemake/corpusmill/*/scan.sqlite")
    results = pretend_build(folder / "config.yaml", ScanCache(scans))
    figure("words.jsonl", f"{(results / 'speech/many/words.jsonl').stat().st_size / 1e6:,.0f} MB")

    started = time.perf_counter()
    with _serving(results) as (address, pid):
        page.goto(address)
        page.wait_for_selector(".excerpt", timeout=0)
        open_s = time.perf_counter() - started
        figure("from the command to the first player", _beside(open_s, dry_run_s, 3))
        for label, phrase in _SEARCHES.items():
            search_s = statistics.median(_search(page, phrase) for _ in range(3))
            hits = page.locator("#total").inner_text()
            figure(f"search for {label}, {hits}", _beside(search_s, dry_run_s, 0.1))
        figure("the server's peak memory", f"{_counter(pid, 'status', 'VmHWM') / 1000:.0f} MB")


def _write_many(folder: Path, utterances: int) -> None:
    soundfile.write(audio := io.BytesIO(), np.zeros(10 * _RATE), _RATE, format="FLAC")
    files = sorted((DATA / "kinyarwanda-sentences").glob("*.txt"))
    words = [word for file in files for word in file.read_text(encoding="utf-8").split()]
    starts = random.Random(0).choices(range(len(words) - _WORDS_TO_AN_UTTERANCE), k=utterances)
    for number, start in enumerate(starts):
        speaker = f"speaker{number // 100}"
        path = write(folder / speaker / f"{speaker}-{number}.flac", audio.getvalue())
        text = " ".join(words[start : start + _WORDS_TO_AN_UTTERANCE])
        path.with_suffix(".txt").write_text(text, encoding="utf-8")


def _search(page: Page, phrase: str) -> float:
    """From typing to the hits being listed, once the last search's player has come."""
    script = """async (phrase) => {
        let started;
        for (const text of ["", phrase]) {
            await chosen?.shown;
            started = performance.now();
            form.elements.q.value = text;
            form.dispatchEvent(new Event("input"));
            await steps;
        }
        return (performance.now() - started) / 1000;
    }"""
    return page.evaluate(script, phrase)


def _beside(seconds: float, dry_run_s: float, most: float) -> str:
    return f"{seconds:.2f} s ({seconds / dry_run_s:.3f}x the dry-run; at most {most}x)"


def _long(folder: Path, minutes: int) -> None:
    """What the server reads to play a segment from the middle of each long file."""
    text = " ".join(["word"] * int(60 * minutes / WORD_S))
    for suffix, codec in _CODECS.items():
        write(folder / f"corpus/{suffix}.txt", text.encode())
        _write_long(folder / f"corpus/{suffix}.{suffix}", codec, minutes)
    project = Project(folder, _SETTINGS)
    project.save()
    with _serving(pretend_build(project.config)) as (address, pid):
        for suffix in _CODECS:
            rows = _ask(address, "rows", q=f"{suffix}+{3 * minutes:04}")["rows"]
            first = _ask(address, "rows", q="wav+0001")["rows"]
            _ask(address, f"rows/{first[0]['key']}")  # Python reads its modules.
            before, started = _counter(pid, "io", "rchar"), time.perf_counter()
            assert "data:audio" in _ask(address, f"rows/{rows[0]['key']}")["html"]
            seconds, read = time.perf_counter() - started, _counter(pid, "io", "rchar") - before
            size = (folder / f"corpus/{suffix}.{suffix}").stat().st_size
            label = f"a segment of {minutes} min of {suffix}, {size / 1e6:.0f} MB"
            figure(label, f"{seconds:.2f} s, {read / size:.1%} of the file read")


def _ask(address: str, path: str, **query: str) -> dict:
    return json.load(urlopen(f"{address.replace('?', f'api/{path}?')}&{urlencode(query)}"))


def _write_long(path: Path, codec: str, minutes: int) -> None:
    speech, _ = soundfile.read(min((DATA / "librispeech-hour").glob("*/*.opus")), dtype="int16")
    minute = np.resize(speech, (1, 60 * _RATE))
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, _RATE, layout="mono")
        for number in range(minutes):
            frame = av.AudioFrame.from_ndarray(minute, "s16", "mono")
            frame.rate, frame.pts = _RATE, number * minute.size
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _counter(pid: int, file: str, name: str) -> int:
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text())[1])
