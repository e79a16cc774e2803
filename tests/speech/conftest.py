import shlex

import pytest

from corpusmill.formats.alignments import Phone, Segment, Word
from tests.speech.export.exporting import Said, export, sweep

LONG_WORDS = (
    Word("far", 0.5, 1.0, 1.0, phones=(Phone("F", 0.5, 0.7), Phone("AA", 0.7, 1.0))),
    Word("off", 2.5, 3.0, 1.0),
    Word("end", 3.5, 4.0123, 1.0),
)
SEGMENTS = (Segment(0.3, 1.2, 0, 1, 0.9, False), Segment(2.3, 4.0123, 1, 3, 0.1, True))


@pytest.fixture(scope="session")
def said(tmp_path_factory) -> dict[str, Said]:
    """Every kind of audio that needs care, by id."""
    audio = tmp_path_factory.mktemp("awkward") / "audio"
    talk = sweep(audio / "talk.wav", 5, 8000, channels=2)
    stereo = sweep(audio / "bob" / "it's $tereo.flac", rate=44100, channels=2)
    piped = shlex.quote(str(sweep(audio / "piped.wav")))
    long = sweep(audio / "long.flac", 5.0123)
    utterances = [
        Said("plain", sweep(audio / "ann" / "plain one.wav")),
        Said(
            "opus", sweep(audio / "ann" / "opus.opus", format="OGG", subtype="OPUS"), suspect=True
        ),
        Said("deep", sweep(audio / "ann" / "deep.wav", rate=22050, subtype="PCM_24")),
        Said("stereo", stereo, "bob b"),
        Said("left", talk, "ann", offset_s=1.2345, duration_s=1.5, channel=0),
        Said("right", talk, "bob b", offset_s=1.0, channel=1),
        Said("piped", f"cat {piped}"),
        Said("long", long, "ann-b", LONG_WORDS, offset_s=1.0, segments=SEGMENTS),
    ]
    return {utterance.id: utterance for utterance in utterances}


@pytest.fixture(scope="session")
def exported(said):
    """The export of `said`, from two shards that each hold a side of talk.wav."""
    utterances = list(said.values())
    return export(said["left"].audio.parents[1], utterances[:5], utterances[5:])
