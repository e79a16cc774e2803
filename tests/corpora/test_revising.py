"""Comparing and retyping long transcripts."""

import random
import time

from corpusmill.corpora.decisions.revision import Revision
from corpusmill.corpora.matching import compare
from corpusmill.formats.decision_file import read_decisions
from corpusmill.formats.decisions import Decision, text_mark
from tests.corpora.writing import write


def test_a_shift_is_not_taken_for_replacements():
    assert compare("ab", "bc") == ({1: 0}, [(range(1), range(0)), (range(2, 2), range(1, 2))])


def test_a_long_transcript_is_compared_and_retyped_in_little_time():
    words = [f"{word}{n}." for n, word in enumerate(random.Random(0).choices("abc", k=40_000))]
    text, edited = " ".join(words), [*words]
    mark, retypes = text_mark(text), []
    for n in range(5, len(words), 100):
        retypes.append(Decision("c", "a", "retype", "new", words[n], "1 of 1", "", mark))
        edited[n] = "new"
    started = time.process_time()
    revision = Revision(text, retypes)
    pairs, _ = compare([word[0] for word in words], [word[0] for word in edited])
    assert time.process_time() - started < 3
    assert (revision.text.split(), len(pairs)) == (edited, len(words) - len(retypes))
    assert [revision.versions[n].count("new") for n in (7, 2, 400, 0)] == [7, 2, 400, 0]


def test_decisions_may_be_saved_as_excels_unicode_text(tmp_path):
    content = "corpus\tid\tdecision\tnew_text\r\nc\ta\tretype\tcafé\r\n"
    write(tmp_path / "corrections/decisions.tsv", content, "utf-16")
    assert read_decisions(tmp_path) == [Decision("c", "a", "retype", "café")]
