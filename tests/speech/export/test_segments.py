from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.corpora.speech.paragraphs import paragraph_starts
from corpusmill.formats.alignments import Alignment, Event, Segment, Tokens, Word
from corpusmill.speech.segments.parts import parts_of


def spoken(text, **fields):
    """Each word takes a second. A number is a pause of that many seconds."""
    words, time_s = [], 1.0
    for word in text.split():
        if word[0].isdigit():
            time_s += float(word)
        else:
            words.append(Word(word, round(time_s, 2), round(time_s + 1, 2), 0.9))
            time_s += 1
    return replace(Alignment("u", 0, 0.95, False, words, Tokens(0.01, 0, [], [])), **fields)


def cut(alignment, **bounds):
    return list(parts_of(alignment, alignment.words[-1].end_s + 1, SegmentSettings(**bounds)))


def texts(parts):
    return " | ".join(" ".join(word.word for word in part.words) for part in parts)


@pytest.mark.parametrize(
    ("text", "bounds", "expected"),
    [
        ("a b 0.9 end. 0.1 Then d e", {}, "a b end. | Then d e"),
        ("a b 0.9 “end.” 0.1 Then d e", {}, "a b “end.” | Then d e"),
        ("a b 0.9 end. Then d e", {}, "a b | end. Then d e"),
        ("a 0.2 b c, d e f", {"min_s": 2}, "a | b c, d e f"),
        ("a b 0.15 in St. 0.3 Giles f", {}, "a b | in St. Giles f"),
        ("a b 0.15 on Feb. 0.3 third f", {}, "a b | on Feb. third f"),
        ("ask 0.4 Dr. Who and, 0.3 then go", {}, "ask Dr. Who and, | then go"),
        ("a b, 0.3 c, 0.3 Whereas d e", {}, "a b, c, | Whereas d e"),
        ("a b 0.1 c d 0.3 e f", {}, "a b c d | e f"),
        ("Yes. 0.3 We go, 0.3 now or never", {"min_s": 2}, "Yes. We go, | now or never"),
        ("a 2.5 b c d e", {}, "a | b c d e"),
    ],
)
def test_cuts_fall_at_sentence_ends_then_at_commas_then_at_pauses(text, bounds, expected):
    assert texts(cut(spoken(text), max_s=6, **bounds)) == expected


def test_a_paragraph_is_a_place_to_cut_and_a_heading_stands_alone_if_it_is_long_enough():
    def by_paragraphs(text, starts, **bounds):
        alignment = spoken(text, segments=(Segment(0, 0, 0, 6, 0.9, False),))
        return texts(parts_of(alignment, 20, SegmentSettings(**bounds), paragraphs=starts))

    assert by_paragraphs("a b, 0.3 c d, 0.3 e f", {2}, max_s=6) == "a b, | c d, e f"
    assert by_paragraphs("a b, 0.3 c d, 0.3 e f", {4}, max_s=6) == "a b, c d, | e f"
    assert by_paragraphs("Part One 0.5 It is so cold.", {2}) == "Part One | It is so cold."
    assert by_paragraphs("Part One 0.5 It is so cold.", {2}, min_s=3) == "Part One It is so cold."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One two.\r\n \r\nthree\n\n\nFour", (7, 12)),
        ("\nChapter I\nIt was a dark and stormy night in\nLondon, and the rain fell hard.", (8,)),
        ("All on one line. It has no paragraphs.", ()),
    ],
)
def test_paragraphs_follow_blank_lines_and_headings_but_no_wrapped_line(text, expected):
    assert paragraph_starts(text) == expected


def test_an_utterance_within_the_bound_stays_whole():
    (part,) = cut(spoken("One. 3 Two."), max_s=7)
    assert (part.number, part.start_s, part.end_s) == (0, 0, 7)


def test_segments_have_silence_at_each_side_but_no_other_voice():
    alignment = spoken("a b. 0.4 C d. 1.5 E f", events=(Event("speech", 5.5, 6.8),))
    extents = [(part.start_s, part.end_s) for part in cut(alignment, max_s=4)]
    assert extents == [(0.7, 3.2), (3.2, 5.5), (6.8, 9.2)]


def test_the_aligners_stretches_are_joined_unless_one_is_suspect():
    verdicts = [(0, 2, 0.9, False), (2, 3, 0.8, False), (3, 4, 0.2, True), (4, 5, 0.9, False)]
    alignment = spoken("a b c d e", segments=tuple(Segment(0, 0, *one) for one in verdicts))
    parts = cut(alignment)
    assert texts(parts) == "a b c | d | e"
    assert [(p.score, p.suspect) for p in parts] == [(0.8, False), (0.2, True), (0.9, False)]


def test_wrong_words_lower_the_score_of_their_own_segment_alone():
    alignment = spoken("a b c. 0.3 D e f")
    alignment.words[:3] = [replace(word, loss=12) for word in alignment.words[:3]]
    assert [round(part.score, 2) for part in cut(alignment, max_s=5)] == [0.59, 0.95]


@given(
    st.lists(st.sampled_from(["a", "B", "end.", "so,", "—", "0.05", "0.3", "2.5"]), max_size=60),
    st.floats(1.2, 20),
)
def test_segments_hold_every_word_within_the_bound_and_never_overlap(text, max_s):
    alignment = spoken(" ".join(["Go", *text]))
    parts = cut(alignment, max_s=max_s)
    assert [word for part in parts for word in part.words] == alignment.words
    assert all(one.end_s <= other.start_s for one, other in pairwise(parts))
    for part in parts:
        assert part.start_s <= part.words[0].start_s and part.words[-1].end_s <= part.end_s
        assert part.end_s - part.start_s <= max_s + 1e-6


def test_recognised_text_is_cut_at_each_good_pause_that_leaves_two_seconds():
    alignment = spoken(
        "a b, 0.3 c d 0.3 e f 0.5 g St. 0.5 Giles here. 0.6 Oh. 0.1 i j k l m n o p q"
    )
    parts = parts_of(alignment, 31, SegmentSettings(), is_recognised=True)
    assert texts(parts) == "a b, | c d e f | g St. Giles here. | Oh. i j k l m n o p q"
