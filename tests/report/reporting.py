"""Running the report's job on shards whose words, scores and audio a test chooses."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from corpusmill.formats.rejections import write_rejections
from corpusmill.report.write import write_report
from corpusmill.speech.segments.pieces import Piece, TimedWord, write_pieces
from corpusmill.speech.segments.sources import AudioSource

RATE = 16000
WORD_S = 0.5
LISTENER = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, duration) {
  const { sampleRate: rate } = this.buffer, samples = this.buffer.getChannelData(0);
  const part = samples.subarray(offset * rate, (offset + duration) * rate);
  const facts = { offset, duration, peak: part.reduce((a, b) => Math.max(a, Math.abs(b)), 0) };
  this.playbackRate.value = window.speed ?? 1;
  this.addEventListener("ended", () => window.played.push(facts));
  start.call(this, when, offset, duration);
};
window.nextPlayed = () => new Promise((resolve) => {
  const look = () => (window.played.length ? resolve(window.played.shift()) : setTimeout(look, 5));
  look();
});
"""
"""Notes each stretch that a page has played to its end, as it was given to the audio's clock."""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
_FROM_THE_LEFT = """(element) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), placed = [];
  while (texts.nextNode()) [...texts.currentNode.data].forEach((sign, at) => {
    const range = new Range();
    range.setStart(texts.currentNode, at), range.setEnd(texts.currentNode, at + 1);
    if (/[!-~]/.test(sign)) placed.push([range.getBoundingClientRect().x, sign]);
  });
  return placed.sort((a, b) => a[0] - b[0]).map((pair) => pair[1]).join("");
}"""
TAGGED = "ذهب [noise] [far off] الولد <i>إلى</i> المدرسة"
TAGGED_FROM_THE_LEFT = "</i><i>[faroff][noise]"


def build_beside_browser(project, *targets):
    """Snakemake cannot run in the thread that holds Playwright's loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(project.build, *targets).result()


def ascii_from_the_left(locator) -> str:
    """As the signs lie on the screen. A bracket that was turned lies at the wrong end."""
    return locator.evaluate(_FROM_THE_LEFT)


def recording(path: Path, samples: np.ndarray, channel=None) -> AudioSource:
    soundfile.write(path, samples, RATE)
    channels = samples.shape[1] if samples.ndim > 1 else 1
    return AudioSource(str(path), "libsndfile", channel, RATE, channels, len(samples))


def noise(path: Path, seconds: float) -> AudioSource:
    """The audio that compresses worst."""
    return recording(path, np.random.default_rng(0).uniform(-1, 1, round(seconds * RATE)))


def piece(id, source, text="one two", score=0.9, *, start_s=0.0, worst_word=None, **fields):
    """Each word takes half a second, and one that is all digits is guessed."""
    words = [
        TimedWord(
            word,
            start_s + number * WORD_S,
            start_s + (number + 1) * WORD_S,
            0.0 if number == worst_word else score,
            word.isdigit(),
        )
        for number, word in enumerate(text.split())
    ]
    defaults = {
        "source_id": id,
        "utterance": id,
        "speaker": "ann",
        "duration_s": len(words) * WORD_S,
        "suspect": False,
        "words": words,
    }
    unused = {"fills_file": False, "features": "", "frames": 0, "token_frames": 0}
    timing = {"start_s": start_s, "token_shift_s": 0.01}
    made = Piece(id, source=source, score=score, **timing | unused | defaults | fields)
    return replace(made, measures={"duration_s": made.duration_s, "score": score})


def report(folder: Path, corpora: dict[str, list[list[Piece]]], rejections=(), **inputs):
    """Report on corpora given as shards of pieces. Returns the page's path and the summary."""
    shards, rejected = [], []
    for name, corpus in corpora.items():
        for number, pieces in enumerate(corpus):
            shards.append(folder / "speech" / name / "shards" / str(number) / "pieces")
            shards[-1].mkdir(parents=True)
            write_pieces(shards[-1], pieces)
        rejected.append(folder / "speech" / name / "rejected.tsv")
        write_rejections(rejected[-1], rejections)
    lists = ("networks", "realigned", "tokenizers", "text_rejected", "analyses", "indexes")
    absent = {key: [] for key in lists} | dict.fromkeys(("hmm", "vocab", "mlm_index", "probe"))
    absent |= {"audio_rejected": [], "speech_rejected": rejected, "pieces": shards}
    page, summary = folder / "report.html", folder / "summary.json"
    outputs = {"page_out": page, "summary_out": summary}
    write_report(["words"], [], dict.fromkeys(corpora, folder), **absent | inputs | outputs)
    return page, json.loads(summary.read_bytes())


def findings(summary: dict) -> list[str]:
    return [notice["finding"] for notice in summary["attention"]]
