"""The measures of sound, on the demo's speech with known damage."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

from corpusmill.config.speech.datasets import FilterSettings, NormalizeSettings
from corpusmill.formats.alignments import Segment, Word
from corpusmill.records import Rejection
from corpusmill.report.figures.outliers import SuggestedBound, suggest_bounds
from corpusmill.speech.segments.pieces import PieceShard, TimedEvent
from corpusmill.speech.selection.select import Selection
from tests.speech.export.exporting import Said, align, cut
from tests.workflow.corpus import DEMO

RATE = 22050
SNRS_DB = (0, 10, 20)


def clipped(samples, share):
    ceiling = np.quantile(abs(samples), 1 - share)
    return samples.clip(-ceiling, ceiling)


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measures")
    clips = [soundfile.read(DEMO / f"speech/john/john-0{n}.opus") for n in "1234"]
    speech = np.concatenate([soxr.resample(*clip, RATE) for clip in clips])[: 12 * RATE] / 4
    hiss = np.random.default_rng(0).standard_normal(len(speech)) * speech.std()
    sounds = {f"snr{db}": speech + hiss / 10 ** (db / 20) for db in SNRS_DB} | {
        "clean": speech,
        "offset": speech + 0.1,
        "clipped": clipped(speech, 0.01),
        "stereo": np.c_[clipped(speech, 0.16), np.roll(speech, 99) / 20],
        "telephone": soxr.resample(soxr.resample(speech, RATE, 8000), 8000, RATE),
        "long": np.r_[speech, clipped(speech + hiss / 3, 0.05) / 10],
    }
    for name, samples in sounds.items():
        soundfile.write(folder / f"{name}.wav", samples, RATE)
    said = [Said(name, folder / f"{name}.wav") for name in sounds]
    words = Word("first", 0.2, 11.6, 1.0), Word("second", 12.4, 23.8, 1.0)
    halves = Segment(0, 12, 0, 1, 0.9, False), Segment(12, 24, 1, 2, 0.1, True)
    said[-1] = replace(said[-1], words=words, segments=halves)
    align(folder / "shard", said)
    found = PieceShard(cut(folder / "shard", said), folder)
    return folder, {p.text if p.is_segment else p.id: p for p in found}


@pytest.fixture(scope="module")
def measures(pieces):
    return {name: piece.measures for name, piece in pieces[1].items()}


@pytest.mark.parametrize(
    ("talk", "vouched_for", "drop_suspect", "detail"),
    [
        (("speech", 1.0, 1.73), False, True, "its transcript lacks 50% of its speech"),
        (("speech", 1.0, 1.15), False, True, None),
        (("noise", 1.0, 1.73), False, True, None),
        (("speech", 11.9, 20.0), False, True, None),  # Most of it lies beside the piece.
        (("speech", 1.0, 1.73), True, True, None),
        (("speech", 1.0, 1.73), False, False, None),
    ],
)
def test_a_transcript_that_stops_short_is_left_out(pieces, talk, vouched_for, drop_suspect, detail):
    piece = replace(pieces[1]["clean"], events=(TimedEvent(*talk),), vouched_for=vouched_for)
    selection = Selection(FilterSettings(), NormalizeSettings(), drop_suspect, word_times=False)
    assert getattr(selection.judge(piece), "detail", None) == detail


def test_snr(measures):
    assert [measures[f"snr{db}"]["snr_db"] for db in SNRS_DB] == pytest.approx(SNRS_DB, abs=2)
    assert measures["offset"]["snr_db"] == pytest.approx(measures["clean"]["snr_db"], abs=1)
    assert measures["clean"]["snr_db"] > 30


def test_clipping_is_found_below_full_scale_and_in_one_channel(measures):
    shares = [measures[name]["clipped_share"] for name in ("clean", "snr0", "clipped")]
    assert shares == pytest.approx([0, 0, 0.01], abs=0.0007)
    assert measures["stereo"]["clipped_share"] == pytest.approx(0.08, abs=0.005)


def test_bandwidth_is_the_sounds_and_not_the_files(measures):
    assert measures["telephone"]["bandwidth_hz"] == pytest.approx(4000, abs=250)
    assert measures["clean"]["bandwidth_hz"] > 7000
    assert measures["snr10"]["bandwidth_hz"] == RATE / 2


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("name", ["clean", "snr0"])
def test_loudness_is_ffmpegs(pieces, measures, name):
    command = ["ffmpeg", "-i", pieces[0] / f"{name}.wav", "-af", "ebur128", "-f", "null", "-"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    theirs = float(re.findall(r"I: +(\S+) LUFS", printed)[-1])
    assert measures[name]["loudness_lufs"] == pytest.approx(theirs, abs=0.1)


def test_each_segment_has_its_own(measures):
    first, second = measures["first"], measures["second"]
    assert first["snr_db"] > 30 and second["snr_db"] < 12
    assert (first["clipped_share"], second["clipped_share"]) == pytest.approx((0, 0.05), abs=0.005)
    assert first["loudness_lufs"] - second["loudness_lufs"] == pytest.approx(20, abs=2)
    assert (first["pause_before_s"], first["pause_after_s"]) == (0.2, 0.3)


def test_a_digit_counts_only_if_it_is_left_in_the_text_that_is_trained_on(pieces):
    def judged(**normalize):
        selection = Selection(
            FilterSettings(drop_digits=True), NormalizeSettings(**normalize), True
        )
        return selection.judge(pieces[1]["clean"])

    assert judged() == Rejection("clean", "", "has_digits", 'its text has 2"')
    assert judged(replace=[("2", "two")]).normalized == 'One, "two"'


def test_bounds_are_suggested_only_where_there_are_outliers():
    usual = np.random.default_rng(0).normal(35, 2, 90).tolist()
    assert list(suggest_bounds(usual, "snr_db")) == []
    assert list(suggest_bounds(usual + 9 * [15], "snr_db")) == [SuggestedBound("min_snr_db", 25, 9)]
    [bound] = suggest_bounds(usual + [one - 25 for one in usual[:45]], "snr_db")
    assert bound.leaves_out == 45
    [bound] = suggest_bounds(90 * [0] + [0.16], "clipped_share")
    assert bound == SuggestedBound("max_clipped_share", 0.002, 1)
