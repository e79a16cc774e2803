"""Suggestions for what an ELAN file or a TextGrid leaves untranscribed."""

import re
import shutil

import numpy as np
import pytest
import soundfile

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.config.root import Config
from corpusmill.corpora.documents.reading import read_document, read_tiers
from corpusmill.corpora.speech import pauses
from corpusmill.corpora.speech.division import Division
from corpusmill.corpora.speech.scan import scan_speech
from corpusmill.formats.annotations.suggestions import Retyped, retyped_in, suggestion_tiers
from corpusmill.formats.annotations.tiers import Interval, Tier
from corpusmill.formats.rejections import read_rejections
from corpusmill.speech.recogniser.recipe import Recipe
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write_audio
from tests.documents.writing import elan, link, praat
from tests.review.client import Page
from tests.speech.export.exporting import lines_of
from tests.support import ROOT, Project

DEMO = ROOT / "demo/speech"
HEARD = [Interval(1, 2, "one two three"), Interval(3, 4, "four five")]


def tiers_of(path):
    return {tier.name: tier.intervals for tier in read_tiers(str(path))[0]}


def gaps_in(folder, **settings):
    corpus = SpeechCorpus(path=folder, format="folder", **settings)
    found = scan_speech(corpus, ScanCache(), recognises=True).utterances
    return [(u.speaker, u.clip.offset_s, u.clip.expected_s) for u in found if u.is_gap]


def test_a_gap_is_what_no_speaker_has_transcribed(tmp_path):
    write_audio(tmp_path / "talk/a.wav", 10)
    tiers = {"Ann": [(1, 3, "one two"), (6.2, 7, "five")], "Bo": [(2, 6, "three four")]}
    elan(tmp_path / "talk/a.eaf", tiers | {"notes": [(0, 9, "rain")]}, link("a.wav", 1000))
    assert gaps_in(tmp_path) == [("unidentified", 1, 1), ("unidentified", 8, 2)]
    assert gaps_in(tmp_path, tiers=["Ann"]) == [("Ann", 1, 1), ("Ann", 8, 2)]


def test_a_long_gap_is_divided(tmp_path, monkeypatch):
    monkeypatch.setattr(pauses, "_pauses", lambda *_: [2.0, 6.0, 10.0])
    write_audio(tmp_path / "a.wav", 10)
    praat(tmp_path / "a.TextGrid", {"Ann": [(0, 3, "one two")]}, 10)
    assert gaps_in(tmp_path) == [("Ann", 3, 3), ("Ann", 6, 4)]


def test_a_gap_beside_a_held_out_speaker_is_not_trained_on(tmp_path):
    write_audio(tmp_path / "a.wav", 4)
    elan(tmp_path / "a.eaf", {"Ann": [(0, 1, "one two")], "Bo": [(1, 2, "three four")]})
    corpora, split = {"talk": {"path": tmp_path}}, {"test": 0.5, "by": "speaker"}
    speech = {"corpora": corpora, "split": split, "transcribe": {"model": "own"}}
    config = Config.model_validate({"output_dir": tmp_path / "results", "speech": speech})
    corpus = Division(config, ScanCache(), {"talk": set()}).corpora["talk"]
    found = [u for shard in corpus.shards for u in shard.load()]
    assert (corpus.size, [u.split for u in found if u.is_gap]) == (2, ["test"])


@pytest.mark.parametrize("seed", range(8))
def test_a_corrected_suggestion_follows_the_speakers_of_its_recording(tmp_path, seed):
    marked = {"words": [(2, 3, "five")], "phones": [(2, 3, "f")]}
    marked |= {"suggestions": [(2, 3, "five")], "origin": [(2, 3, "recognised: fife")]}
    for n, (one, other) in enumerate([("Ann", "Bo"), ("Cy", "Di"), ("Ed", "Flo")]):
        write_audio(tmp_path / f"talk/{n}.wav", 4)
        tiers = {one: [(0, 1, "one two")], other: [(1, 2, "three four")]}
        own = marked if n else {"transcription": [(2, 3, "five")]}
        praat(tmp_path / f"talk/{n}.TextGrid", tiers | own, 4)
    write_audio(tmp_path / "talk/read.wav", 1)
    (tmp_path / "talk/read.txt").write_text("six")
    corpora, split = {"talk": {"path": tmp_path}}, {"test": 0.25, "by": "speaker"}
    speech = {"corpora": corpora, "split": split, "transcribe": {"model": "own"}}
    settings = {"output_dir": tmp_path / "results", "speech": speech, "seed": seed}
    division = Division(Config.model_validate(settings), ScanCache(), {"talk": set()})
    found = [u for shard in division.corpora["talk"].shards for u in shard.load()]
    held_out = {u.clip.path for u in found if u.split == "test" and u.speaker != "unidentified"}
    unsure = [u for u in found if u.text == "five" or u.is_gap]
    assert len(unsure) == 6
    assert [u.split == "test" for u in unsure] == [u.clip.path in held_out for u in unsure]


@pytest.mark.parametrize(
    ("edited", "retyped"),
    [
        (HEARD, []),
        ([(0.9, 1.5, "one"), (1.5, 2, "two three"), HEARD[1]], []),
        ([(1, 4, "one two three four five")], []),
        ([(1, 2, "one two"), HEARD[1]], [(1, 2, "one two", "one two three")]),
        ([HEARD[0], (3, 4.5, "for five")], [(3, 4.5, "for five", "")]),
        (
            [(1.3, 2, "two three"), HEARD[1]],
            [(1, 1.3, "", "one"), (1.3, 2, "two three", "")],
        ),
        ([HEARD[0], (3, 3.5, "four")], [(3, 3.5, "four", ""), (3.5, 4, "", "five")]),
        ([HEARD[0], (3, 4.1, "four")], [(3, 4.1, "four", "")]),
        (
            [(1, 1.3, "one"), (1.6, 2, "three"), HEARD[1]],
            [(1, 1.3, "one", ""), (1.3, 1.6, "", "two"), (1.6, 2, "three", "")],
        ),
        ([(1, 1.3, "won"), (1.3, 2, "two three"), HEARD[1]], [(1, 1.3, "won", "")]),
        (HEARD[:1], [(3, 4, "", "four five")]),
        ([*HEARD, (5, 6, "one")], [(5, 6, "one", "")]),
    ],
)
def test_only_changed_words_are_a_persons(edited, retyped):
    def read(suggestions, origin):
        ours = {"suggestions": [*map(Interval._make, suggestions)], "origin": origin}
        return retyped_in([Tier(name, own, is_ours=True) for name, own in ours.items()])

    origin = suggestion_tiers(HEARD, [])["origin"]
    assert read(edited, origin) == retyped
    assert read(edited, []) == []
    by_another_model = [Interval(1, 2.2, "won too"), Interval(2.9, 4, "for")]
    again = suggestion_tiers(by_another_model, [*map(Retyped._make, retyped)])
    assert read(sorted(again["suggestions"]), again["origin"]) == retyped


def test_suggestions_that_lost_their_origin_are_neither_read_nor_replaced(tmp_path):
    words = [(1, 1.5, "one"), (1.5, 2, "two")]
    marked = {"words": words, "phones": words, "origin": [(1, 2, "recognised: one two")]}
    assert read_document(str(praat(tmp_path / "b.TextGrid", marked)), "utf-8", None, {}).turns == []
    tiers = {"words": words, "phones": words, "suggestions": [(1, 2, "one too")]}
    path = str(praat(tmp_path / "a.TextGrid", tiers))
    assert read_document(path, "utf-8", None, {}).turns == []
    assert read_document(path, "utf-8", ["*"], {}).turns == []
    assert [tier.name for tier in read_tiers(path)[0] if not tier.is_ours] == ["suggestions"]


def retype(path, text):
    """The first suggestion. It returns the interval."""
    old, content = tiers_of(path)["suggestions"][0], path.read_text()
    head, tail = re.split('(?=TIER_ID="suggestions"|name = "suggestions")', content)
    path.write_text(head + re.sub(f'(?<=[>"]){re.escape(old.text)}(?=[<"])', text, tail, count=1))
    return old._replace(text=text)


def test_a_partly_transcribed_file_gets_suggestions_and_keeps_their_corrections(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(Recipe, "fitted", lambda *_, **__: Recipe(32, 1, 1, 1200, 2, 0.003))
    pile = shutil.copytree(DEMO / "cori", tmp_path / "pile")
    (first, rate), (second, _) = (soundfile.read(DEMO / f"john/john-0{n}.opus") for n in (1, 2))
    said, typed = ((DEMO / f"john/john-0{n}.txt").read_text().strip() for n in (1, 2))
    row = (1, round(1 + len(first) / rate, 3), said)
    samples = np.concatenate([np.zeros(rate), first, second])
    for name in ("story", "grid"):
        soundfile.write(pile / f"{name}.wav", samples, rate)
    soundfile.write(pile / "bare.wav", second, rate)
    elan(pile / "story.eaf", {"tx": [row]})
    praat(pile / "grid.TextGrid", {"tx": [row]}, len(samples) / rate)
    corpus = {"path": "pile", "format": "folder", "write": ["elan"]}
    speech = {"corpora": {"pile": corpus}, "transcribe": {"model": "own"}}
    settings = {"device": "cpu", "targets": ["words"], "max_rejected_share": 0, "speech": speech}
    project = Project(tmp_path, settings)
    out = project.results / "speech/pile"
    story, grid = out / "elan/story.eaf", out / "textgrids/grid.TextGrid"

    def by_people(name):
        lines = (one for one in lines_of(out / "words.jsonl") if name in one["audio"])
        written = (one["words"] for one in lines if one["origin"] != "recognised")
        return " ".join(word["word"] for words in written for word in words)

    project.build()
    assert read_rejections(out / "rejected.tsv") == []
    for path in (story, grid):
        assert tiers_of(path)["tx"] == [row]
        assert min(one.start_s for one in tiers_of(path)["suggestions"]) >= row[1]
    assert "utterances" not in tiers_of(out / "elan/bare.eaf")
    for copy in (out / "elan/bare.eaf", out / "textgrids/bare.TextGrid"):
        assert tiers_of(copy)["suggestions"]
        assert read_document(str(copy), "utf-8", None, {}).turns == []

    typed = " ".join(typed.split()[:3])
    in_place = retype(story, typed)
    copied_back = retype(shutil.copy(grid, pile / "grid.TextGrid"), typed)
    shutil.copy(out / "elan/bare.eaf", pile)
    elan(pile / "story.eaf", {"tx": [row], "notes": [(0, 1, "added since")]})
    assert project.build()["train_recogniser"] == 1
    assert in_place in tiers_of(story)["suggestions"]
    assert copied_back in tiers_of(grid)["suggestions"]
    assert sorted(by_people("story").split()) == sorted(f"{said} {typed}".split())
    assert sorted(by_people("grid").split()) == sorted(f"{said} {typed}".split())
    assert by_people("bare") == ""
    assert [turn.text for turn in read_document(str(story), "utf-8", None, {}).turns] == [
        said,
        typed,
    ]

    page = Page(project.results)
    assert page.decide("bare", "retype", f"{typed} at last").status_code == 200
    end_s = round(len(second) / rate, 3)
    elan(pile / "bare.eaf", {"tx": [(end_s - 0.8, end_s, "at last")]})
    assert project.build()["train_recogniser"] == 1
    assert sorted(by_people("bare").split()) == sorted(f"{typed} at last".split())
    page, name = Page(project.results), "bare-gap-00000000"
    (decision,) = page.detail(name)["history"]
    assert (decision["id"], page.detail(name)["text"]) == ("bare", typed)
