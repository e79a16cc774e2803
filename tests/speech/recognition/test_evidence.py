"""What is believed of a recogniser's text, and how far."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.decisions.revision import Revision
from corpusmill.corpora.speech import pauses
from corpusmill.corpora.speech.scan import scan_speech
from corpusmill.errors import UserError
from corpusmill.formats.decisions import Decision
from corpusmill.formats.hypotheses import Hypothesis
from corpusmill.formats.transcripts import Run
from corpusmill.records import Clip, Utterance, Verdict
from corpusmill.speech.align.hmm.decoding.islands import CoarseAlignment
from corpusmill.speech.align.hmm.decoding.stretches import keep_to_heard
from corpusmill.speech.recognition.activity import Window
from corpusmill.speech.recognition.invented import why_invented
from corpusmill.speech.recognition.recogniser import Passage, passage_of
from corpusmill.speech.recognition.strays import without_strays
from corpusmill.speech.transcripts.origins import origins_of
from corpusmill.speech.transcripts.restoring import restored
from corpusmill.workflow.planning.cache import ScanCache


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("She had your dark suit.", {}, None),
        ("No, no, no.", {}, None),
        ("♪ ♪", {}, "no_speech"),
        ("you", {"no_speech": 0.9}, "no_speech"),
        ("I am going to go " * 8, {}, "loop"),
        ("Thanks for watching!", {}, "stock_phrase"),
        ("Good day.", {"languages": {"de": 0.95, "en": 0.01}}, "other_language"),
        ("Good day.", {"languages": {"cy": 0.75, "en": 0.2}}, None),
    ],
)
def test_invented_text_is_told_from_speech(text, options, reason):
    words = text.split()
    assert why_invented(Passage(words, [0.5] * len(words), [], **options), 10, "en") == reason


def test_a_word_is_as_sure_as_its_least_sure_token():
    tokens = [("▁ca", 0.9), ("t", 0.6), ("▁", 1), ("d", 0.8), ("<unk>", 0.9), ("▁", 1)]
    passage = passage_of([(*token, second) for second, token in enumerate(tokens)])
    assert passage == Passage(["cat", "d"], [0.6, 0], [1, 4])


@pytest.mark.parametrize(
    ("sure", "heard_again", "stretches"),
    [(0.9, "Then he left.", 1), (0.9, "He left.", 2), (0.3, "He left.", 1)],
)
def test_a_lone_word_keeps_its_stretch_only_if_it_is_lost_without_it(sure, heard_again, stretches):
    class Model:
        def recognise(self, windows, language):
            assert [one.seconds for one in windows] == [3]
            return [Passage(words := heard_again.split(), [1] * len(words), [1] * len(words))]

    window = Window(np.zeros(4 * 16000), ((1, 2), (6, 9)))
    passage = Passage(["Then", "he", "left."], [sure, 1, 1], [0.9, 2, 3])
    window, _ = without_strays(window, passage, Model())
    assert len(window.stretches) == stretches


def test_decisions_hold_when_a_new_model_hears_other_words():
    def decided(kind, text, seconds, new_text=""):
        return Decision("c", "u", kind, new_text, text, "1 of 1", seconds, "tOld")

    decisions = [
        decided("retype", "won too", "100.0 to 103.0", "one to"),
        decided("drop", "no", "106.0 to 108.0"),
        decided("retype", "one to", "100.0 to 103.0", "one two"),
    ]
    found = Hypothesis("u", "juan tu no know more", (0.5,) * 5, ends_s=(1, 2, 4, 7, 9))
    found, anchors = restored(found, decisions, Clip("u", "", "", 10, offset_s=100))
    revision = Revision(found.text, decisions, anchors)
    assert (revision.text, revision.refused) == ("one two no no more", [])
    assert revision.verdicts == [Verdict(False, 8, 10)]


@pytest.mark.parametrize(
    ("heard", "ends_s", "expected"),
    [
        ("wa mwana oyo", (1, 2.5, 4), "WA MWANA OYO"),
        ("wa mwanaa oyo", (1, 2.8, 4), "WA MWANA OYO"),
        ("nwa mwana oyo", (0.3, 2, 4), "WA MWANA OYO"),
        ("wa mwana o yo ee", (1, 3.1, 4, 5, 8), "WA MWANA OYO ee"),
        ("", (), "WA MWANA OYO"),
    ],
)
def test_neighbouring_retypes_hold_whatever_is_heard_at_their_edges(heard, ends_s, expected):
    decisions = [
        Decision("c", "u", "retype", text.upper(), text, "1 of 1", seconds, "tOld")
        for text, seconds in (("wa mwana", "0.000 to 3.010"), ("oyo", "3.000 to 6.000"))
    ]
    found = Hypothesis("u", heard, (0.5,) * len(ends_s), ends_s=ends_s)
    found, anchors = restored(found, decisions, Clip("u", "", "", 10))
    assert Revision(found.text, decisions, anchors).text == expected


def test_a_word_stays_on_the_side_of_a_long_pause_where_it_was_heard():
    window = Window(np.zeros(0), ((0, 3), (4, 5), (8, 11)))  # A bark lies between two sentences.
    heard = window.spoken(["all", "year.", "Don't", "ask"], [1, 2.5, 4.6, 5], 0)
    assert heard == ((0, 3, 8), (8, 11, 16))
    spans = np.array([[50, 100], [100, 250], [260, 280], [860, 900]])
    keep_to_heard(
        CoarseAlignment(spans, np.ones(4, bool), np.zeros(1100, bool)), heard, [3, 5, 5, 3]
    )
    assert spans.tolist() == [[50, 100], [100, 250], [800, 800], [860, 900]]


def runs(text, decisions=(), found=None, first=None, second=None):
    utterance = Utterance(
        id="u", source_id="u", source="", speaker="s", text=text, clip=Clip("u", "", "", 0)
    )
    edits = Revision(text, decisions).edits
    return origins_of(utterance, edits, found, first or found, second).runs


def test_a_second_model_raises_what_it_hears_too_and_lowers_the_rest():
    first = Hypothesis("u", "Our Gile, came.", (0.8, 0.5, 0.6))
    second = Hypothesis("u", "OUR GUILE CAME", (1, 1, 1))
    assert [run.evidence for run in runs(first.text, found=first, second=second)] == [0.9, 0.1, 0.8]


def test_a_persons_word_is_doubted_as_far_as_the_model_is_sure():
    heard = Hypothesis("u", "the cat sat on it", (1, 0.9, 1, 0.2, 1))
    found = runs("The bat sat in it.", first=heard)
    assert [run.evidence for run in found] == [1, 0.1, 1, 0.8, 1]
    assert {run.origin for run in found} == {"given"}


def test_only_the_retyped_words_become_a_persons():
    first = Hypothesis("u", "one too three", (0.9, 0.3, 0.9))
    typed = Decision("c", "u", "retype", new_text="two 2", text="too", place="1 of 1")
    machine = Run(3, "recognised", 0.9), Run(5, "recognised", 0.9)
    assert runs(first.text, [typed], first) == [machine[0], Run(4, "retyped", None), machine[1]]


def clips(folder, format):
    scan = scan_speech(SpeechCorpus(path=folder, format=format), ScanCache(), recognises=True)
    assert not scan.rejections
    utterances = [*map(scan.load, scan.listed)]
    assert all(utterance.lacks_text for utterance in utterances)
    return [utterance.clip for utterance in utterances]


def test_a_long_recording_is_divided_at_its_pauses(tmp_path, monkeypatch):
    for name, value in (("_PART_S", 10), ("_LONGEST_WHOLE_S", 15), ("_REACH_S", 2)):
        monkeypatch.setattr(pauses, name, value)
    samples = np.random.default_rng(0).normal(0, 0.1, 30 * 8000)
    for start_s in (9, 21):
        samples[start_s * 8000 : start_s * 8000 + 3200] = 0
    soundfile.write(tmp_path / "long.wav", samples, 8000)
    found = clips(tmp_path, "folder")
    assert [clip.offset_s for clip in found] == pytest.approx([0, 9.2, 21.2], abs=0.02)
    assert [clip.duration_s for clip in found[:2]] == pytest.approx([9.2, 12], abs=0.02)


@pytest.mark.parametrize("format", ["kaldi", "lhotse", "librispeech", "nemo", "table"])
def test_each_format_may_lack_text(tmp_path, format):
    soundfile.write(audio := tmp_path / "1-2-3.wav", np.full(8000, 0.1), 8000)
    source = f'{{"type": "file", "channels": [0], "source": "{audio}"}}'
    name, content = {
        "kaldi": ("wav.scp", f"a {audio}"),
        "lhotse": (
            "cuts.jsonl",
            '{"id": "a", "type": "MonoCut", "start": 0, "duration": 1, "channel": 0, '
            '"supervisions": [], "recording": {"id": "a", "sampling_rate": 8000, '
            f'"num_samples": 8000, "duration": 1, "sources": [{source}]}}}}',
        ),
        "librispeech": ("1-2.trans.txt", ""),
        "nemo": ("manifest.json", f'{{"audio_filepath": "{audio}", "text": ""}}'),
        "table": ("metadata.csv", f"file_name,speaker,\n{audio.name},ann,"),
    }[format]
    (tmp_path / name).write_text(content + "\n")
    assert [clip.path for clip in clips(tmp_path, format)] == [str(audio)]


def test_a_column_that_may_be_a_transcript_is_not_passed_over(tmp_path):
    soundfile.write(audio := tmp_path / "a.wav", np.full(8000, 0.1), 8000)
    row = {"audio": {"bytes": audio.read_bytes(), "path": "a.wav"}, "year": 1970}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "train.parquet")
    assert len(clips(tmp_path, "parquet")) == 1
    pq.write_table(pa.Table.from_pylist([row | {"maneno": "habari"}]), tmp_path / "train.parquet")
    (tmp_path / "metadata.csv").write_text("file_name,maneno\na.wav,habari\n")
    for format in ("parquet", "table"):
        with pytest.raises(UserError, match="columns"):
            clips(tmp_path, format)
