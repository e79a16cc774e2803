"""What a person retypes or drops reaches their own subtitles."""

import re

import numpy as np
import pytest
import soundfile

from corpusmill.formats.annotations.subtitles import Cue
from corpusmill.formats.decision_file import add_decision
from corpusmill.formats.decisions import Decision
from corpusmill.speech.export.documents.revised_cues import revised_cues
from tests.documents.test_writing import joined
from tests.documents.writing import subtitles
from tests.report.reporting import piece
from tests.speech.export.exporting import lines_of
from tests.support import Project

CUES = ["<i>One two.</i>", "- Three\n- four", "five &amp; six"]


@pytest.mark.parametrize(
    ("cues", "said", "expected"),
    [
        (CUES, ["One two. Three four five & six"], CUES),
        (CUES, ["One too! Three four five & six"], ["<i>One too!</i>", *CUES[1:]]),
        (CUES, ["one two Three four five & six"], ["<i>one two</i>", *CUES[1:]]),
        (CUES, ["One two. five & six"], CUES[::2]),
        (CUES, ["One two. four five <b> six"], [CUES[0], "- four", "five &lt;b&gt; six"]),
        (CUES[:2], ["So One two.", "Oh Three four"], ["<i>So One two.</i>", "- Oh Three\n- four"]),
        (CUES[:2], ["One two. Oh", "Three four"], ["<i>One two. Oh</i>", CUES[1]]),
        (["a b", "a b\nc d", "c d\ne"], ["a b x d e"], ["a b", "a b\nx d", "x d\ne"]),
        (["天下大事", "one"], ["天下", "大事 two"], ["天下大事", "two"]),
    ],
)
def test_cues_take_the_words_of_the_pieces_and_keep_their_form(cues, said, expected):
    pieces = [piece("a", None, text, start_s=10 * n) for n, text in enumerate(said)]
    timed = [Cue(n, n + 1, text) for n, text in enumerate(cues)]
    assert [cue.payload for cue in revised_cues(timed, pieces, [(0, None)])] == expected


def test_the_cues_of_a_rejected_utterance_stay():
    cues = [Cue(0, 1, "rejected"), Cue(10, 11, "dropped"), Cue(20, 21, "kept")]
    assert revised_cues(cues, [piece("a", None, "kept")], [(8.5, 12.5)]) == cues[::2]


def test_a_build_retypes_one_cue_and_drops_another(tmp_path):
    samples, rate, rows = joined([f"john-0{n}" for n in range(1, 4)])
    parts = np.split(samples, [round((start - 0.3) * rate) for start, *_ in rows[1:]])
    (tmp_path / "c").mkdir()
    spaced = np.concatenate([np.pad(part, (0, 4 * rate)) for part in parts])
    soundfile.write(tmp_path / "c/film.wav", spaced, rate)
    right = [text for *_, text in rows]
    texts = [right[0].replace("miller", "pillar"), *right[1:]]
    cues = [(a + 4 * n, b + 4 * n, f"<i>{texts[n]}</i>") for n, (a, b, _) in enumerate(rows)]
    subtitles(tmp_path / "c/film.srt", cues)
    speech = {"corpora": {"c": {"path": "c"}}, "align": {"rounds": 0}}
    (project := Project(tmp_path, {"speech": speech, "targets": ["words"]})).build()
    first, second, _ = (
        one["source_id"] for one in lines_of(project.results / "speech/c/words.jsonl")
    )
    add_decision(project.results, Decision("c", first, "retype", right[0]))
    add_decision(project.results, Decision("c", second, "drop"))

    project.build()

    text = (project.results / "speech/c/subtitles/film.vtt").read_text()
    assert re.findall("<i>(.*)</i>", re.sub(r"<00:.*?>", "", text)) == right[::2]
    assert re.search(r"<00:\S+>miller", text) and texts[0] != right[0]
