"""The user's own files come back whole, with the timings added."""

import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from corpusmill.formats.annotations.elan.media import media_links, relink
from corpusmill.formats.annotations.elan.reading import elan_tiers, read_elan
from corpusmill.formats.annotations.elan.writing import add_alignment, save_elan
from corpusmill.formats.annotations.textgrid import read_textgrid
from corpusmill.formats.annotations.tiers import Interval, Tier
from corpusmill.speech.evaluate.reading import read_timings
from corpusmill.speech.evaluate.scoresheet import as_json, as_text
from corpusmill.speech.evaluate.scoring import score_timings
from tests.corpora.writing import write
from tests.documents.writing import (
    elan,
    elan_annotations,
    interlinear,
    link,
    linked_files,
    praat,
    praat_tiers,
    subtitles,
)
from tests.speech.export.exporting import lines_of
from tests.support import Project
from tests.workflow.corpus import DEMO

OURS = [
    Tier("words", [Interval(0.5, 1, "hi")], type="words"),
    Tier("phones", [Interval(0.5, 0.75, "h"), Interval(0.75, 1, "i")], type="phones"),
]
FORMS = ("grid", "eaf", "srt", "vtt", "late")


def joined(names):
    """The recordings with a pause around each, and a row for each."""
    parts, rows, rate = [], [], 0
    for name in names:
        samples, rate = soundfile.read(DEMO / f"speech/{name[:4]}/{name}.opus")
        start_s = sum(map(len, parts)) / rate + 0.3
        text = (DEMO / f"speech/{name[:4]}/{name}.txt").read_text().strip()
        rows.append((round(start_s, 2), round(start_s + len(samples) / rate, 2), text))
        parts.append(np.pad(samples, round(0.3 * rate)))
    samples = np.concatenate(parts)
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples)), rate, rows


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """One recording with its transcript in each format, and a talk between two voices."""
    folder = tmp_path_factory.mktemp("documents") / "my project"
    (corpus := folder / "field").mkdir(parents=True)
    samples, rate, rows = joined([f"john-0{n}" for n in range(1, 6)])
    for form in (*FORMS, "plain"):
        soundfile.write(corpus / f"{form}.wav", samples, rate)
    tiers = {"Foot": [(0.5, 1, "s w")], "utterances": rows, "events": [(0.1, 'a "click"')]}
    praat(corpus / "grid.TextGrid", tiers, len(samples) / rate)
    earlier = [(start - 0.25, end - 0.25, text) for start, end, text in rows]
    interlinear(corpus / "eaf.eaf", earlier, media=link("./tape 7.wav", 250))
    subtitles(corpus / "srt.srt", [(a, b, f"<i>{text}</i>") for a, b, text in rows])
    subtitles(corpus / "vtt.vtt", rows)
    soundfile.write(corpus / "noted.wav", samples, rate)
    subtitles(corpus / "noted.srt", [(0, 0.25, "♪ [a bell] ♪"), *rows])
    subtitles(corpus / "late.srt", [(a + 1, b + 1.5, text) for a, b, text in rows])
    write(corpus / "plain.txt", " ".join(text for *_, text in rows) + " <&>")
    samples, rate, rows = joined(["john-06", "cori-07", "john-08"])
    soundfile.write(corpus / "talk.wav", samples, rate)
    voices = zip(rows, ("John", "Cori", "John"), strict=True)
    subtitles(corpus / "talk.vtt", [(a, b, f"<v {who}>{text}") for (a, b, text), who in voices])
    settings = {"corpora": {"c": {"path": "field"}}, "align": {"rounds": 0}}
    project = Project(folder, {"speech": settings, "targets": ["words"]})
    project.build()
    return project


@pytest.fixture
def out(built):
    return built.results / "speech/c"


def times_of(out, name):
    lines = (line for line in lines_of(out / "words.jsonl") if line["recording"] == name)
    return np.array([(word["start"], word["end"]) for line in lines for word in line["words"]])


@pytest.mark.parametrize("form", FORMS[1:])
def test_every_format_gives_the_same_word_times(out, form):
    assert np.abs(times_of(out, form) - times_of(out, "grid")).mean() < 0.02


def test_only_documents_that_came_in_a_format_come_back_in_it(out):
    assert [path.name for path in out.glob("elan/[!.]*")] == ["eaf.eaf"]
    assert {path.stem for path in out.glob("subtitles/[!.]*")} == {
        "srt",
        "vtt",
        "late",
        "noted",
        "talk",
    }


def test_a_textgrid_comes_back_with_its_tiers_in_order(built, out):
    before, after = (
        praat_tiers(built.folder / "field/grid.TextGrid"),
        praat_tiers(out / "textgrids/grid.TextGrid"),
    )
    assert list(after.items())[:3] == list(before.items())
    assert list(after)[3:5] == ["words", "phones"]
    assert [row[:2] for row in after["words"]] == [*map(tuple, times_of(out, "grid"))]


def test_an_elan_file_comes_back_whole_on_its_own_clock_and_finds_its_media(built, out):
    before, after = (
        elan_annotations(built.folder / "field/eaf.eaf"),
        elan_annotations(out / "elan/eaf.eaf"),
    )
    assert list(after.items())[:3] == list(before.items())
    assert list(after)[3:5] == ["words", "phones"]
    times = np.array([times for _, times, _ in after["words"]]) / 1000
    assert np.abs(times + 0.25 - times_of(out, "eaf")).max() <= 0.0005
    assert linked_files(out / "elan/eaf.eaf") == [built.folder / "field/eaf.wav"]
    root = ElementTree.parse(out / "elan/eaf.eaf").getroot()
    assert (root.get("AUTHOR"), root.findtext("HEADER/PROPERTY")) == ("Zoë", "u")


def test_subtitles_come_back_with_their_cues_and_the_true_time_of_each_word(out):
    text = (out / "subtitles/late.vtt").read_text()
    clocks = re.findall(r"^00:00:(\S+) -->|<00:00:(\S+?)>", text, re.MULTILINE)
    assert [float(a or b) for a, b in clocks] == pytest.approx(
        times_of(out, "late")[:, 0], abs=1e-3
    )
    cue = r"\n\n1\n\S+ --> \S+\n<i>The <\S+>miller <\S+>checks .* <\S+>week\.</i>\n\n2\n"
    assert re.match(f"WEBVTT{cue}", (out / "subtitles/srt.vtt").read_text())


def test_a_cue_of_notes_keeps_its_times_and_takes_none_from_the_words(out):
    assert (
        "\n00:00:00.000 --> 00:00:00.250\n♪ [a bell] ♪\n"
        in (out / "subtitles/noted.vtt").read_text()
    )
    assert times_of(out, "noted")[4] == pytest.approx(times_of(out, "srt")[0], abs=0.02)


def test_each_voice_is_a_speaker(out):
    lines = [line for line in lines_of(out / "words.jsonl") if line["recording"] == "talk"]
    assert [line["speaker"] for line in lines] == ["John", "Cori", "John"]
    spoken = " ".join(word["word"] for word in lines[1]["words"])
    assert spoken == (DEMO / "speech/cori/cori-07.txt").read_text().strip()
    assert list(praat_tiers(out / "textgrids/talk.TextGrid"))[:2] == [
        "Cori - words",
        "Cori - phones",
    ]
    cues = (out / "subtitles/talk.vtt").read_text().split("\n\n")[1:]
    assert [cue.count("<00:") + 1 for cue in cues] == [len(line["words"]) for line in lines]


def test_evaluate_reads_elan_and_scores_phones(out):
    result = score_timings(read_timings(out), read_timings(out / "elan"))
    assert result.matched == len(times_of(out, "eaf"))
    assert (result.mean_ms < 0.5, result.phones.mean_ms < 0.5) == (True, True)
    assert (result.phones.matched > 3 * result.matched, result.phones.same_share) == (True, 1)


def test_any_corpus_may_be_written_so_and_outputs_feed_back_without_doubling(built, tmp_path):
    project = Project(
        shutil.copytree(built.folder, tmp_path / "moved"), json.loads(json.dumps(built.settings))
    )
    project.settings["speech"]["corpora"]["c"]["write"] = ["elan", "subtitles"]
    assert not {"align", "export_textgrids"} & project.build().keys()
    out = project.results / "speech/c"
    assert linked_files(out / "elan/eaf.eaf") == [project.folder / "field/eaf.wav"]
    assert linked_files(out / "elan/plain.eaf") == [project.folder / "field/plain.wav"]
    assert list(elan_annotations(out / "elan/plain.eaf"))[:3] == ["utterances", "words", "phones"]
    assert "&lt;&amp;&gt;" in (out / "subtitles/plain.vtt").read_text()

    (again := project.folder / "again").mkdir()
    fed = ["textgrids/grid.TextGrid", "elan/eaf.eaf", "elan/plain.eaf", "subtitles/srt.vtt"]
    for name in fed:
        file = shutil.copy(out / name, again)
        shutil.copy(project.folder / "field/plain.wav", file.rpartition(".")[0] + ".wav")
    speech = {"corpora": {"c": {"path": "again"}}, "align": {"model": "results/speech/aligner"}}
    second = Project(project.folder, {"speech": speech, "output_dir": "second"})
    second.build("words")
    for name, read in zip(fed, (praat_tiers, elan_annotations, elan_annotations), strict=False):
        before, after = read(out / name), read(second.results / "speech/c" / name)
        assert [tier for tier in after if "events" not in tier] == [
            t for t in before if "events" not in t
        ]
        assert len(after["words"]) == len(before["words"])
    assert (second.results / "speech/c" / fed[-1]).read_text().count("<00:") == (
        out / fed[-1]
    ).read_text().count("<00:")


def test_a_tier_of_the_users_with_our_name_stays(tmp_path):
    tiers = {"text": [(0, 2, "hi there")], "words": [(0, 1, "mine")]}
    grid = read_textgrid(praat(tmp_path / "a.TextGrid", tiers))
    root = read_elan(elan(tmp_path / "a.eaf", tiers))
    for _ in range(2):
        grid = grid.with_alignment(OURS)
        add_alignment(root, OURS)
    for found in (grid.tiers(), elan_tiers(root)):
        assert [tier.name for tier in found] == [*tiers, "words (aligned)", "phones (aligned)"]
        assert found[1].intervals == [(0, 1, "mine")]


def test_tiers_that_a_person_made_with_our_type_stay(tmp_path):
    mine = {"my notes": [(0, 1, "creaky")], "events": [(1, 2, "a dog")]}
    path = elan(tmp_path / "a.eaf", {"words": [(0, 1, "old")]} | mine)
    root = read_elan(write(path, path.read_text().replace("default-lt", "corpusmill")))
    add_alignment(root, OURS)
    found = {tier.name: tier.intervals for tier in elan_tiers(root)}
    assert found == {tier.name: tier.intervals for tier in OURS} | mine


def test_a_tier_built_on_ours_keeps_its_parent(tmp_path):
    path = elan(
        tmp_path / "a.eaf",
        {"words": [(0, 1, "hi")], "gloss": [(0, "HI")]},
        parents={"gloss": "words"},
    )
    root = read_elan(write(path, path.read_text().replace("default-lt", "corpusmill")))
    add_alignment(root, OURS)
    save_elan(root, path)
    assert list(elan_annotations(path)) == ["words", "gloss", "words (aligned)", "phones (aligned)"]


def test_links_to_other_media_stay_and_lead_there_from_the_new_folder(tmp_path):
    others = [write(tmp_path / name, "") for name in ("lapel.wav", "video/camera.mp4")]
    media = link("./lapel.wav", 40) + link("./video/camera.mp4", kind="video/mp4")
    root = read_elan(elan(tmp_path / "a.eaf", {}, media))
    relink(root, str(tmp_path / "a.wav"), str(tmp_path), tmp_path / "out")
    save_elan(root, moved := write(tmp_path / "out/a.eaf", ""))
    assert linked_files(moved) == [*others, tmp_path / "a.wav"]
    assert [one.origin_s for one in media_links(root)] == [0.04, 0, 0.04]


def test_a_textgrid_keeps_namesakes_and_empty_intervals(tmp_path):
    tier = '"IntervalTier" "a" 0 2 3 0 1e-05 "" 1e-05 1 "" 1 2 " x\n""y"" "'
    path = write(tmp_path / "a.TextGrid", f'"ooTextFile" "TextGrid" 0 2 <exists> 2 {tier} {tier}')
    (before := read_textgrid(path)).with_alignment(OURS).save(path)
    assert read_textgrid(path).rows[:2] == before.rows


def test_phones_are_scored_within_their_words(tmp_path):
    words = [(0, 1, "ata"), (1, 2, "ka")]
    found = [(0, 0.32, "a"), (0.32, 0.6, "t"), (0.6, 1, "a"), (1, 1.5, "k"), (1.5, 2, "a")]
    true = [(0, 0.3, "A1"), (0.3, 0.6, "T"), (0.6, 1, "A0"), (1, 1.54, "kʰ"), (1.54, 2, "a")]
    ours = praat(tmp_path / "a.TextGrid", {"words": words, "phones": found})
    elan(tmp_path / "gold/a.eaf", {"wd@A": words, "ph@A": true})
    result = score_timings(read_timings(ours), read_timings(tmp_path / "gold"))
    assert as_json(result)["phones"] == {
        "mean_ms": 10,
        "median_ms": 0,
        "within_25_ms": 0.875,
        "within_50_ms": 1,
        "within_100_ms": 1,
        "matched_phones": 4,
        "missing_phones": 1,
        "extra_phones": 1,
        "words_with_same_phones": 0.5,
    }
    assert "Phones compared 4" in " ".join(as_text(result).split())


def test_real_files_from_the_field(shared, tmp_path):
    data = shared / "data/elan"
    (tmp_path / "na").mkdir()
    na = shutil.copy(data / "na/CRDO-NRU_F4_10.eaf", tmp_path / "na")
    # The stand-in lasts for the first sentences, and has the name that the file links to.
    stand_in = tmp_path / "na/CRDO-NRU_F4_10_AGRICULTURAL_ACTIVITIES.wav"
    samples, rate = soundfile.read(data / "abui/abui_4.wav")
    soundfile.write(stand_in, np.concatenate([samples, samples]), rate)
    speech = {
        "corpora": {"abui": {"path": str(data / "abui")}, "na": {"path": "na"}},
        "align": {"graphemes": str(data / "abui-letter_to_sound.txt")},
    }
    project = Project(tmp_path, {"speech": speech, "max_rejected_share": 1})
    project.build("words")
    abui = elan_annotations(project.results / "speech/abui/elan/abui_1.eaf")
    end_ms = abui["words"][0][1][1]
    assert [text for _, (_, end), text in abui["phones"] if end <= end_ms] == [
        "a",
        "m",
        "a",
        "k",
        "aa",
        "ng",
    ]
    (returned,) = project.results.glob("speech/na/elan/*.eaf")
    before, after = elan_annotations(na), elan_annotations(returned)
    assert list(after.items())[:2] == list(before.items())
    assert (len(before["Word"]), after["words"][0][2]) == (1194, "ɬi˧di˩-dʑo˩,")
    assert linked_files(returned) == [stand_in]
