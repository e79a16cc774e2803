"""A person's times count, in every later build."""

import copy
import os
import re
import shutil
from dataclasses import replace
from unittest import mock

import pytest

from corpusmill.config.load import load_config
from corpusmill.corpora.corrections import outputs as adoption
from corpusmill.corpora.corrections.changes import find_changes
from corpusmill.corpora.documents.timings import TierWord
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.formats.annotations.baselines import Baseline, mark_of
from corpusmill.formats.annotations.tiers import Interval
from corpusmill.formats.decision_file import add_decision
from corpusmill.formats.decisions import Decision
from corpusmill.formats.transcripts import read_transcripts
from corpusmill.records import Clip, Correction, Document, Utterance
from corpusmill.speech.transcripts import resolve
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.receipts.receipt import read_receipt
from tests.corpora.writing import write, write_audio
from tests.documents.writing import elan_annotations, interlinear, praat, praat_tiers
from tests.speech.export.exporting import lines_of
from tests.support import Project
from tests.workflow.corpus import DEMO, add_utterance, small_project

GRID, COPY = "speech/talk/textgrids/john/john-01.TextGrid", "corrections/talk/john/john-01.TextGrid"
EAF = "speech/talk/elan/john/john-02.eaf"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """`john-01` says "The miller checks the stones once a week." `john-02` has an ELAN file."""
    project = small_project(tmp_path_factory.mktemp("corrections") / "first", text=False)
    text = project.folder / "audio/john/john-02.txt"
    interlinear(text.with_suffix(".eaf"), [(0.3, 2, text.read_text().strip())])
    text.unlink()
    project.settings["targets"] = ["words"]
    project.build()
    return project


@pytest.fixture
def project(saved, tmp_path):
    """A copy of that build, so each test also moves the outputs and the corpus."""
    return Project(
        shutil.copytree(saved.folder, tmp_path / "my project"), copy.deepcopy(saved.settings)
    )


def edit(project, change, source=GRID, target=None):
    """Change a TextGrid's tiers, which are lists of lists, and return them."""
    tiers = {k: [*map(list, rows)] for k, rows in praat_tiers(project.results / source).items()}
    change(tiers)
    praat(project.results / (target or source), tiers, 4)
    return tiers


def move_boundary(number, by_s=0.0312, tier="words"):
    """The one after an interval."""

    def change(tiers):
        tiers[tier][number][1] = tiers[tier][number + 1][0] = round(
            tiers[tier][number][1] + by_s, 6
        )

    return change


def resolved(project):
    """The transcripts that a build would resolve, and its warnings. `results` is not written to."""
    project.save()
    planner = CorpusPlanner(load_config(project.config), ScanCache())
    (shard,), unsaved = planner.all_shards, {str(b): str(a) for a, b in planner.plan.copies.items()}
    corrected = planner.corrected.by_shard.get(("talk", shard.name), [])
    for files in (recording.files for recording in corrected):
        for n, (path, *rest) in enumerate(file.document for file in files):
            files[n] = replace(files[n], document=Document(unsaved.get(path, path), *rest))
    outputs = [project.folder / name for name in ("transcripts", "resolution", "given", "origins")]
    with mock.patch.object(resolve.log, "warning") as warning:
        resolve.resolve_transcripts(shard.load(), *outputs, corrected=corrected)
    warnings = [call.args[0] % call.args[1:] for call in warning.call_args_list]
    return read_transcripts(outputs[0]), " ".join(planner.plan.warnings + warnings)


def planned(project, id="john-01"):
    transcripts, warnings = resolved(project)
    return next(one for one in transcripts if one.id == id), warnings


def fixed(project, id="john-01"):
    return {one.word: [one.start_s, one.end_s] for one in planned(project, id)[0].corrections}


def corrected_words(project):
    words = (
        w for line in lines_of(project.results / "speech/talk/words.jsonl") for w in line["words"]
    )
    return [[word["start"], word["end"], word["word"]] for word in words if word.get("corrected")]


def test_corrections_follow_a_corpus_that_is_renamed(project):
    other = GRID.replace("-01", "-03")
    copied = edit(project, move_boundary(1), other)["words"][1:3]
    project.build()
    mine = edit(project, move_boundary(1))["words"][1:3] + copied
    project.settings["speech"]["corpora"] = {"new": {"path": "audio"}}
    project.build()
    lines = lines_of(project.results / "speech/new/words.jsonl")
    words = (word for line in lines for word in line["words"] if word.get("corrected"))
    assert [[word["start"], word["end"], word["word"]] for word in words] == mine
    assert not project.plan()


def test_an_edit_in_place_outlasts_rebuilds_a_move_and_a_retrained_aligner(
    project, tmp_path, capsys
):
    def change(tiers):
        move_boundary(1)(tiers)
        tiers["mine"] = [(0.5, 1, "creaky")]

    mine = edit(project, change)["words"][1:3]
    content = (project.results / GRID).read_bytes()
    assert project.plan()["align"] == 1
    assert not (project.results / "corrections").exists()
    project.build()
    assert (project.results / COPY).read_bytes() == content
    assert corrected_words(project) == mine
    assert not project.plan()

    project = Project(project.folder.rename(tmp_path / "elsewhere"), project.settings)
    add_utterance(project.folder, DEMO / "speech/john/john-05.opus")
    assert project.build()["train_aligner"] == 1
    assert corrected_words(project) == mine
    tiers = praat_tiers(project.results / GRID)
    assert ([*map(list, tiers["words"][1:3])], tiers["mine"]) == (mine, [(0.5, 1, "creaky")])
    assert f" {mine[1][0]:.6f} " in (project.results / "speech/talk/words.ctm").read_text()

    # Praat's window has been open since the first build, and saves a second change.
    write(project.results / GRID, content)
    more = edit(project, move_boundary(5))["words"][5:7]
    project.build()
    assert "Copied 1 file that you corrected" in capsys.readouterr().err
    assert corrected_words(project) == mine + more
    assert (project.results / COPY).read_bytes() == content
    (project.results / "corrections/talk/edit 2/john/john-01.TextGrid").unlink()
    assert list(fixed(project)) == [1, 2]
    (project.results / COPY).unlink()
    assert fixed(project) == {}


def test_an_elan_file_edited_in_place_counts_even_outside_its_annotation(project):
    path = project.results / EAF
    attributes, (start, end), word = elan_annotations(path)["words"][0]
    slot = f'"{attributes["TIME_SLOT_REF1"]}" TIME_VALUE="'
    write(path, path.read_text().replace(f"{slot}{start}", f"{slot}123"))  # The size is the same.
    write(path.with_suffix(".pfsx"), "<preferences/>")
    project.build()
    assert corrected_words(project) == [[0.123, end / 1000, word]]
    tiers = elan_annotations(path)
    assert (list(tiers)[:5], tiers["words"][0][1]) == (
        ["ref@A", "tx@A", "ft@A", "words", "phones"],
        [123, end],
    )
    assert len([*project.results.glob("provenance/damaged/**/*.pfsx.*")]) == 1
    assert not project.plan()

    source = project.folder / "audio/john/john-02.eaf"
    write(source, source.read_text().replace("what it means", "a better translation"))
    assert project.build() == {"export_elan": 1}
    tiers = elan_annotations(path)
    assert (tiers["ft@A"][0][2], tiers["words"][0][1]) == ("a better translation", [123, end])


@pytest.mark.parametrize("name", ["john-01", "talk/john/john-01", "checked by Zoë/john-01"])
def test_a_copy_under_corrections_fixes_only_what_differs(project, name):
    words = edit(project, move_boundary(3), target=f"corrections/{name}.TextGrid")["words"]
    assert fixed(project) == {3: words[3][:2], 4: words[4][:2]}
    assert [one.phones for one in planned(project)[0].corrections] == [(), ()]


def test_with_no_baseline_every_time_is_the_persons(project):
    words = edit(project, move_boundary(3), target=COPY)["words"]
    shutil.rmtree(project.results / "speech")
    assert fixed(project) == {number: word[:2] for number, word in enumerate(words)}


@pytest.fixture
def labelled(tmp_path):
    """Two speakers have an `sa1`, and Amina's is labelled before any build."""
    project = Project(tmp_path, {"speech": {"corpora": {"talk": {"path": "audio"}}}})
    for seed, name in enumerate(("amina/sa1", "amina/sa2", "jonas/sa1")):
        write_audio(tmp_path / f"audio/{name}.wav", 2, seed=seed)
        write(tmp_path / f"audio/{name}.txt", "she had")
    words = [(0.2, 0.5, "she"), (0.5, 0.9, "had")]
    praat(project.results / "corrections/talk/amina/sa1.TextGrid", {"words": words}, 2)
    return project


def corrected_speakers(project):
    return [one.speaker for one in resolved(project)[0] if one.corrections]


@pytest.mark.parametrize("sidecar", ["new", "as an earlier release wrote it"])
def test_labels_from_before_the_first_build_are_tied_to_their_audio(labelled, sidecar):
    labelled.build("features")
    if sidecar != "new":
        (path,) = labelled.results.glob("corrections/**/*.json")
        write(path, re.sub(r'"audio":"\w+"', '"audio":""', path.read_text()))
        (labelled.results / "speech/talk/feats.scp").unlink()
        labelled.build("features")
    assert corrected_speakers(labelled) == ["amina"]
    write_audio(labelled.folder / "audio/amina/sa1.wav", 1.5)
    assert corrected_speakers(labelled) == []
    assert "amina/sa1 has changed since" in resolved(labelled)[1]
    shutil.rmtree(labelled.folder / "audio/amina")
    assert corrected_speakers(labelled) == []


def test_a_namesake_never_takes_the_labels_of_a_recording_that_is_left_out(labelled):
    add_decision(labelled.results, Decision("talk", "amina/sa1", "drop"))
    assert corrected_speakers(labelled) == []
    (labelled.folder / "audio/amina/sa1.wav").unlink()
    assert corrected_speakers(labelled) == []
    assert "no usable recording has its name" in resolved(labelled)[1]


def test_files_each_add_their_changes_and_the_later_wins(project):
    edit(project, move_boundary(1), target="corrections/b/john-01.TextGrid")
    later = edit(project, move_boundary(2, -0.05), target="corrections/a/john-01.TextGrid")["words"]
    found = fixed(project)
    assert (list(found), found[2], found[3]) == ([1, 2, 3], later[2][:2], later[3][:2])
    assert found[1][1] == found[2][0]
    assert "it was saved later, so it overrules another file on 1 word" in planned(project)[1]


def test_a_time_that_a_file_only_took_over_does_not_undo_a_newer_one(project):
    first = edit(project, move_boundary(1))["words"]
    project.build()
    second = edit(project, move_boundary(1), target="corrections/b/john-01.TextGrid")["words"]
    third = edit(project, move_boundary(5), target="corrections/a/john-01.TextGrid")["words"]
    assert fixed(project) == {n: (second if n < 5 else third)[n][:2] for n in (1, 2, 5, 6)}
    project.build()
    edit(project, move_boundary(1, -0.0312))
    assert (fixed(project)[1], planned(project)[1]) == (first[1][:2], "")


@pytest.mark.parametrize("how", ["unzip", "mv of a folder", "a receipt saved since"])
def test_a_correction_of_the_same_size_and_an_older_date_counts(project, how):
    def correct(grid):
        start, end, _ = praat_tiers(grid)["words"][1]
        nearby = (round(end + step, 3) for step in (0.01, -0.01, -0.1))
        moved = next(time for time in nearby if len(str(time)) == len(str(end)))
        size = grid.stat().st_size
        write(grid, grid.read_text().replace(f"= {end} ", f"= {moved} "))
        os.utime(grid, (1e9, 1e9))
        assert grid.stat().st_size == size
        return [start, moved]

    grid, backup = project.results / GRID, project.folder / "john"
    times = correct(shutil.copytree(grid.parent, backup) / grid.name)
    project.build("words", "--forcerun", "export_textgrids")
    if how == "mv of a folder":
        shutil.rmtree(grid.parent)
        backup.rename(grid.parent)
    else:
        shutil.copy2(backup / grid.name, grid)
    if how == "a receipt saved since":
        layout = Layout(project.results)
        read_receipt(layout.receipt("export_textgrids/talk")).save(layout)
    project.build()
    assert corrected_words(project)[0] == [*times, "miller"]


@pytest.mark.parametrize("stem", ["j" * 222, "ज" * 83], ids=["222 bytes", "249 bytes"])
def test_a_recording_with_a_long_name_is_corrected(project, stem):
    for suffix in (".opus", ".txt"):
        source = project.folder / f"audio/john/john-01{suffix}"
        source.rename(source.with_stem(stem))
    project.build()
    (grid,) = project.results.glob(f"speech/talk/textgrids/john/{stem[:9]}*")
    first = edit(project, move_boundary(1), grid)["words"][1:3]
    project.build()
    second = edit(project, move_boundary(5), grid, f"corrections/{grid.name}")["words"][5:7]
    project.build()
    assert corrected_words(project) == first + second
    assert not project.plan()


def test_a_phone_is_kept_and_takes_its_words_edge_along(project):
    before = praat_tiers(project.results / GRID)
    phones = edit(project, move_boundary(2, 0.0051, "phones"))["phones"]
    first, second = planned(project)[0].corrections
    assert first.phones == tuple((label, start, end) for start, end, label in phones[:3])
    assert first.end_s == second.start_s == round(before["words"][0][1] + 0.0051, 6)
    project.build()
    assert [*map(list, praat_tiers(project.results / GRID)["phones"][:9])] == phones[:9]
    edit(project, move_boundary(2, 0.01, "phones"))
    assert fixed(project)[0][1] == pytest.approx(first.end_s + 0.01)


def test_a_persons_times_do_not_make_the_transcript_look_wrong(project):
    def score():
        lines = lines_of(project.results / "speech/talk/words.jsonl")
        return next(line["score"] for line in lines if line["id"] == "john-01")

    shutil.copytree(project.results / "speech/aligner", project.folder / "aligner")
    project.settings["speech"]["align"] = {"model": "aligner"}
    before = score()
    start, end, _ = praat_tiers(project.results / GRID)["words"][2]
    edit(project, move_boundary(1, end - start - 0.05))
    project.build()
    assert len(corrected_words(project)) == 2
    assert score() >= before > 0.5


def test_a_word_that_goes_on_in_the_next_segment_is_corrected_as_one():
    text = "".join(map(chr, range(0x4E00, 0x4E18)))
    signs = [Interval(n, n + 1, sign) for n, sign in enumerate(text)]
    words = [Interval(0, 12, text[:12]), Interval(12, 24, text[12:])]
    baseline = Baseline(words=tuple(map(mark_of, words)), phones=tuple(map(mark_of, signs)))
    signs[13:15] = Interval(13, 14.5, text[13]), Interval(14.5, 15, text[14])
    parts = [TierWord(words[0], signs[:12]), TierWord(words[1], signs[12:])]
    utterance = Utterance("a", "a", "a.txt", "ann", text, Clip("a", "a.wav", "", 24))
    changes = find_changes({"ann": parts}, baseline, [utterance], set())
    phones = tuple((label, start, end) for start, end, label in signs)
    assert changes == ({"a": [Correction(0, 0, 24, phones)]}, [])


def relabel(tiers):
    tiers["words"][1][2] = "baker"


def merge(tiers):
    tiers["words"][2][1] = tiers["words"].pop(3)[1]


def add(tiers):
    tiers["words"].append([3.8, 3.9, "um"])


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        (relabel, [1], "it has 'baker' for 'miller'; the times count"),
        (merge, [2], "it lacks 1 word"),
        (add, [], "no word for 'um' at 0:03"),
        (lambda tiers: tiers.pop("words"), [], "no tier named `words`"),
    ],
)
def test_other_edits_have_a_result_and_a_message(project, change, words, message):
    edit(project, change)
    assert (list(fixed(project)), message in planned(project)[1]) == (words, True)


def test_a_transcription_retyped_in_the_output_is_said_not_to_be_aligned(project):
    path = project.results / EAF
    write(path, path.read_text().replace(planned(project, "john-02")[0].text, "other words"))
    assert "it changes 'tx@A', but john-02.eaf is what is aligned" in planned(project)[1]


def test_so_is_a_retyped_tier_of_utterances(project):
    project.settings["speech"]["corpora"]["talk"]["write"] = ["elan"]
    project.build()
    path = project.results / "speech/talk/elan/john/john-01.eaf"
    write(path, path.read_text() + "\n")
    assert not planned(project)[1]
    write(path, path.read_text().replace("once a week.", "daily."))
    assert "it has 'The miller checks the stones daily.', but the transcript" in planned(project)[1]


def test_a_changed_transcript_keeps_the_times_of_the_words_that_remain(project):
    words = edit(project, move_boundary(3))["words"]
    write(project.folder / "audio/john/john-01.txt", "Yes, the miller checks a stone once a week.")
    assert fixed(project) == {5: words[4][:2]}
    assert "the transcript has changed" in planned(project)[1]


def test_changed_audio_is_told_and_the_file_is_kept(project, capsys):
    edit(project, move_boundary(1))
    content = (project.results / GRID).read_bytes()
    shutil.copyfile(DEMO / "speech/cori/cori-01.opus", project.folder / "audio/john/john-01.opus")
    project.build()
    assert (corrected_words(project), (project.results / COPY).read_bytes()) == ([], content)
    assert re.search(f"{COPY}: .*the audio of .* has changed", planned(project)[1])


def test_a_file_that_cannot_be_used_is_named_and_never_replaced(project):
    edit(project, move_boundary(1), target="corrections/nobody.TextGrid")
    write(project.results / "corrections/john-03.eaf", "<ANNOTATION_DOC")
    write(project.results / GRID, broken := (project.results / GRID).read_text() + '"more"\n')
    warnings = planned(project)[1]
    assert re.search(
        r"john-03.eaf: .* cut short.*nobody.TextGrid: .* no usable recording", warnings
    )
    assert f"{GRID}: it is kept, but not applied" in warnings
    with pytest.raises(SystemExit, match="changed since it was written"):
        project.build("words", "--forcerun", "export_textgrids")
    assert (project.results / GRID).read_text() == broken


def test_namesakes_are_told_apart_by_their_folders(project):
    for suffix in (".opus", ".txt"):
        shutil.copy(project.folder / f"audio/john/john-01{suffix}", project.folder / "audio/cori")
    edit(project, move_boundary(1), target="corrections/john-01.TextGrid")
    edit(project, move_boundary(1), target=COPY)
    transcripts, warnings = resolved(project)
    assert [one.speaker for one in transcripts if one.corrections] == ["john"]
    assert "it may be for" in warnings


def test_keep_times_takes_the_transcripts_own_times(project):
    tiers = edit(project, move_boundary(1), target="../audio/john/john-01.TextGrid")
    assert fixed(project) == {}
    project.settings["speech"]["corpora"]["talk"]["keep_times"] = True
    found = planned(project)[0].corrections
    assert [[one.start_s, one.end_s] for one in found] == [word[:2] for word in tiers["words"]]
    assert found[-1].phones[-1] == (tiers["phones"][-1][2], *tiers["phones"][-1][:2])


def test_untouched_outputs_are_not_opened(saved, monkeypatch):
    monkeypatch.setattr(adoption, "file_digest", lambda path: pytest.fail(f"{path} was opened"))
    assert not CorpusPlanner(load_config(saved.config), ScanCache()).corrected.by_shard
