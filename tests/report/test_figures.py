import base64
import io
import re

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from corpusmill.files import write_json
from corpusmill.records import Rejection
from corpusmill.report.direction import direction_of
from corpusmill.report.page import DETAILED_CORPORA
from corpusmill.report.samples.excerpts import excerpt_of
from corpusmill.speech.segments.pieces import TimedWord
from corpusmill.wording import clock, percent, size
from tests.report.reporting import RATE, findings, noise, piece, recording, report


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return noise(tmp_path_factory.mktemp("audio") / "noise.wav", 40)


def content(uri: str) -> io.BytesIO:
    return io.BytesIO(base64.b64decode(uri.partition(",")[2]))


def test_counts_span_shards_and_segments(tmp_path, source):
    segments = [piece(f"long+{n}", source, "a b 12 -", utterance="long") for n in (1, 2)]
    other = piece("short", source, "7", 0.3, speaker="bob", suspect=True)
    rejections = [
        Rejection("", "LICENSE", "skipped_file", ""),
        *(Rejection(id, "list:1", "missing_audio", "gone") for id in "wxyz"),
    ]
    _, summary = report(tmp_path, {"c": [segments, [], [other]]}, rejections)

    corpus = summary["speech"]["c"]
    counts = [corpus[key] for key in ("utterances", "cuts", "speakers", "words", "rejected")]
    assert counts == [2, 3, 2, 9, 4]
    assert corpus["hours"] == pytest.approx(4.5 / 3600)
    assert [corpus["durations_s"][key] for key in ("min", "median", "max")] == [0.5, 2, 2]
    assert sum(corpus["scores"]["counts"]) == 3
    speakers = [(row["name"], row["mean_score"]) for row in corpus["lowest_scoring_speakers"]]
    assert speakers == [("bob", 0.3), ("ann", 0.9)]
    assert findings(summary) == [
        "4 of 6 records were left out.",
        "The transcript looks wrong in 1 segment.",
        "The timing of 2 words is a guess.",
    ]


def test_suspects_lead_the_worst_and_are_never_typical(tmp_path, source):
    pieces = [piece(f"u{n:02}", source, score=n / 20, suspect=n == 12) for n in range(20)]
    _, summary = report(tmp_path, {"c": [pieces[10:], pieces[:10]]})
    corpus = summary["speech"]["c"]
    assert [row["id"] for row in corpus["worst"]] == ["u12", "u00", "u01", "u02", "u03"]
    assert [row["id"] for row in corpus["typical"]] == ["u10", "u11", "u13"]


def test_records_go_by_the_names_that_the_corpus_gave_them(tmp_path, source):
    part = piece("x-1f+0002", source, "q", source_id="访谈 1", utterance="x-1f", suspect=True)
    page, summary = report(tmp_path, {"c": [[part]]})
    assert summary["attention"][0]["examples"] == ["访谈 1+0002"]
    assert summary["speech"]["c"]["alphabet"][0]["first_seen_in"] == "访谈 1+0002"
    assert "x-1f" not in page.read_text(encoding="utf-8")


def test_a_look_alike_letter_is_named_and_placed(tmp_path, source):
    pieces = [piece(f"u{n}", source, "The Cat") for n in range(200)]
    page, summary = report(tmp_path, {"c": [[*pieces, piece("odd", source, "the c\u0430t q")]]})
    rare, own = [row for row in summary["speech"]["c"]["alphabet"] if row["rare"]]
    assert own["character"] == "q"
    assert (rare["name"], rare["first_seen_in"]) == ("U+0430 CYRILLIC SMALL LETTER A", "odd")
    assert summary["attention"][0]["examples"] == ["\u0430"]
    assert rare["name"] in page.read_text(encoding="utf-8")


def test_a_clean_corpus_with_a_saved_aligner(tmp_path, source):
    realigned = [tmp_path / shard / f"round{n}" for n in (1, 2) for shard in "ab"]
    for folder, changed in zip(realigned, (10, 30, 0, 4), strict=True):
        write_json(folder / "changes.json", {"frames": 100, "changed": changed})
    page, summary = report(tmp_path, {"c": [[piece("a", source)]]}, realigned=realigned)
    assert [row["changed_share"] for row in summary["training"]["rounds"]] == [0.2, 0.02]
    assert summary["attention"] == []
    assert not any(row["rare"] for row in summary["speech"]["c"]["alphabet"])  # Too few to tell.
    assert "Nothing was trained" in page.read_text(encoding="utf-8")


def test_each_round_has_a_curve(tmp_path, source):
    networks = [tmp_path / f"round{n}" for n in (1, 2)]
    epochs = [{"epoch": n, "loss": 1 / n, "accuracy": n / 4} for n in (1, 2, 3)]
    for folder in networks:
        write_json(folder / "history.json", {"epochs": epochs})
        write_json(folder / "changes.json", {"frames": 100, "changed": 1})
    page, _ = report(tmp_path, {"c": [[piece("a", source)]]}, networks=networks, realigned=networks)
    legends = re.findall(r">(round \d)</text>", page.read_text(encoding="utf-8"))
    assert legends == ["round 1", "round 2"] * 2


def test_an_excerpt_of_a_long_piece_is_its_worst_stretch_of_the_right_channel(tmp_path):
    samples = np.zeros((100 * RATE, 2))
    samples[70 * RATE : round(70.5 * RATE), 1] = 0.1 * np.sin(np.arange(RATE / 2) * np.pi / 4)
    samples[60 * RATE : 61 * RATE, 0] = 0.5
    source = recording(tmp_path / "long.wav", samples, channel=1)
    text = " ".join(f"w{n}" for n in range(180))

    excerpt = excerpt_of(piece("a", source, text, start_s=10, worst_word=120))

    (word,) = [word for word in excerpt.words if word.word == "w120"]
    start, end = (time - excerpt.sound.start_s for time in (word.start, word.end))
    audio, rate = soundfile.read(content(excerpt.sound.audio))
    assert len(audio) == 30 * rate
    sounding = np.flatnonzero(audio)[[0, -1]] / rate
    assert sounding == pytest.approx([start, end], abs=0.001)
    picture = imread(content(excerpt.sound.spectrogram), "jpeg").sum(axis=2)
    rows, columns = np.nonzero(picture > 0.8 * picture.max())
    assert 30 * columns.mean() / picture.shape[1] == pytest.approx(start + 0.25, abs=0.02)
    row = rows[columns == round(columns.mean())].mean()
    assert 8000 * (1 - row / len(picture)) == pytest.approx(2000, abs=100)


def test_unspoken_text_gets_the_speech_around_it(source):
    words = [TimedWord("never", 20, 20.2, 0, True)]
    fields = {"utterance": "a", "suspect": True, "duration_s": 0.2, "words": words}
    sound = excerpt_of(piece("a+0002", source, start_s=20, **fields)).sound
    assert (sound.start_s, sound.end_s) == pytest.approx((16.1, 24.1))


def test_every_suspect_and_rejection_is_named_up_to_a_stated_limit(tmp_path, source):
    pieces = [piece(f"doubt-{n}", source, suspect=True, fills_file=True) for n in range(40)]
    rejections = [Rejection(f"lost-{n}", "list:1", "missing_audio", "") for n in range(5003)]
    page, summary = report(tmp_path, {"c": [pieces]}, rejections)
    text = page.read_text(encoding="utf-8")
    assert len(set(re.findall(r"doubt-\d+", text))) == 40
    assert len(set(re.findall(r"lost-\d+", text))) == 5000
    assert "These are the first 5,000. All 5,003 are in" in text
    assert [notice["unnamed"] for notice in summary["attention"]] == [4995, 32]


def test_rejections_are_told_truly_and_the_page_is_dated(tmp_path, source):
    rejections = [
        Rejection("a", "/talks/ann/a.txt", "corrupt_audio", "a.wav broke; set `channel`"),
        Rejection("", "/talks/LICENSE", "skipped_file", ""),
        Rejection("b", "/talks/ann/b.txt", "dropped_in_review", "one two"),
    ]
    page, summary = report(tmp_path, {"c": [[piece("c", source)]]}, rejections)
    text = page.read_text(encoding="utf-8")
    assert "a.txt" not in text and "a.wav broke; set <code>channel</code>" in text
    assert text.index("b.txt") < text.index("<h3>Skipped files") < text.index("LICENSE")
    assert findings(summary) == ["1 of 3 records was left out."]
    assert f'<time datetime="{summary["written"]}">' in text


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("[door slams shut] مرحبا", "rtl"),
        ("New York City مدينة كبيرة", "rtl"),
        ("אני אוהב machine learning models", "rtl"),
        ("He said مرحبا بكم today", "ltr"),
        ("12 (שלום)", "rtl"),
        ("12", "ltr"),
    ],
)
def test_the_direction_is_that_of_the_speech(text, direction):
    assert direction_of(text) == direction


def test_only_trusted_training_speech_counts_as_learned_from(tmp_path, source):
    others = [{"split": "test"}, {"suspect": True}]
    pieces = [piece(f"u{n}", source, duration_s=400, **own) for n, own in enumerate(others)]
    step = {"iteration": 1, "log_likelihood": -1, "gaussians": 9}
    write_json(tmp_path / "history.json", {"iterations": [step]})
    _, summary = report(
        tmp_path, {"c": [[*pieces, piece("a", source, duration_s=28)]]}, hmm=tmp_path
    )
    assert findings(summary)[-1] == "The aligner learned from only 28.0 s of speech."


def test_audio_that_has_gone_costs_only_its_player(tmp_path, source):
    gone = noise(tmp_path / "gone.wav", 1)
    (tmp_path / "gone.wav").unlink()
    page, summary = report(tmp_path, {"c": [[piece("a", gone), piece("b", source)]]})
    assert summary["speech"]["c"]["utterances"] == 2
    assert page.read_text(encoding="utf-8").count("data:audio/") == 1


def test_the_page_stays_under_10_mb(tmp_path, source):
    """Many corpora of incompressible audio, huge alphabets, and text that grows when escaped."""
    long = "<" * 5000
    letters = "".join(map(chr, range(0x4E00, 0x4E00 + 1200)))
    text = " ".join([letters, letters[:400] * 9, *["&" * 300] * 78])
    pieces = [piece(f"u{n}", source, text, source_id=long, suspect=True) for n in range(2)]
    pieces += [piece(f"v{n}", source, speaker=f"{n}{long}") for n in range(40)]
    rejections = [Rejection(long, long, f"reason_{n % 25}", long) for n in range(100)]
    corpora = {f"corpus {n}": [pieces] for n in range(DETAILED_CORPORA + 1)}

    page, summary = report(tmp_path, corpora, rejections)

    assert page.stat().st_size < 10_000_000
    assert page.read_text(encoding="utf-8").count("data:audio/") >= 3
    assert list(summary["speech"]) == list(corpora)


def test_units():
    shares = [percent(share) for share in (0, 1e-6, 0.15, 0.1234, 0.99999, 1)]
    assert shares == ["0%", "<0.1%", "15%", "12.3%", ">99.9%", "100%"]
    assert [size(n) for n in (250, 25e4, 2.5e6, 2.5e11)] == ["0.2 kB", "250 kB", "2.5 MB", "250 GB"]
    assert [clock(seconds) for seconds in (5.9, 3723)] == ["0:05", "1:02:03"]
