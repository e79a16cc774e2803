"""Speakers' names and time stamps, as transcription services write them."""

import pytest

from corpusmill.config.speech.datasets import NormalizeSettings
from corpusmill.speech.align.hmm.spelling.speller import Speller
from corpusmill.speech.align.hmm.spelling.transcript import read_script
from corpusmill.speech.selection.said import said_in_text


def read(text):
    """Who is named, and what is trained on if the audio decides nothing."""
    names = read_script(text, Speller()).names
    return [names[term] for term in sorted(names)], said_in_text(text, NormalizeSettings())


@pytest.mark.parametrize(
    "turn",
    [
        "{name} 0:{s}\n{words}",
        "{name} 0:{s} {words}",
        "{name} (00:{s}) {words}",
        "{name} (00:{s}) : {words}",
        "{name} 00:{s} - 00:59: {words}",
        "{name} | 00:{s}\n{words}",
        "{name}: (00:{s})\n{words}",
        "{name} (00:{s}):\n{words}",
        "{name} (00:{s}): {words}",
        "{name} 00:{s}: {words}",
        "{name}: (00:{s}) {words}",
        "[{name}] 14:02:{s}\n{words}",
        "00:00:{s} {name}\n{words}",
        "00:{s} {name}: {words}",
        "[00:00:{s}] {name}: {words}",
        "00:00:{s}.5 - 00:00:59.0 {name}: {words}",
        "{name}: {words} #00:00:{s}-2#",
        "**{name}:** {words}",
        "**{name}** (00:{s})\n{words}",
    ],
)
def test_only_the_words_of_a_turn_are_speech(turn):
    turns = [("Ann Wit", "Yes"), ("Speaker 2", "see you at 10:30"), ("Ann Wit", "Good")]
    text = "\n".join(
        turn.format(name=name, s=10 + n, words=words) for n, (name, words) in enumerate(turns)
    )
    assert read(text) == (["Ann Wit", "Speaker 2", "Ann Wit"], "Yes see you at 10:30 Good")
    assert min(read_script(text, Speller()).names) == 0


@pytest.mark.parametrize("line", ["0:{s}\n{words}", "00:{s} {words}", "{words} (00:{s})"])
def test_stamps_may_come_without_names(line):
    lines = [line.format(s=10 + n, words=words) for n, words in enumerate(["Yes", "I do", "Good"])]
    assert read("\n".join(lines))[1] == "Yes I do Good"


def test_a_word_before_a_stamp_in_running_text_is_no_name():
    text = "Yes [00:30] I do\nwe [01:00] left\nGood [01:30] So do I\nand [02:00] then"
    assert read(text) == ([], "Yes I do we left Good So do I and then")


@pytest.mark.parametrize(
    "text",
    [
        "00:30 is late",
        "00:30",
        "10:30 suits me\n11:15 does not",
        "we met at 0:30\nand left",
        "Around 0:30 I left",
        "At 0:30 we left\nBy 1:30 we were back",
        "John 3:16 For God\nMark 1:17 And Jesus",
        "f** it",
    ],
)
def test_times_that_are_said_stay(text):
    assert read(text) == ([], " ".join(text.split()))


def test_a_full_width_colon_needs_no_space():
    assert read("张三：你好\n李四：再见\n张三：好\n李四：走") == (
        ["张三", "李四"] * 2,
        "你好 再见 好 走",
    )


@pytest.mark.parametrize("text", ["他说：你好\n他说：再见", "قال: نعم\nقال: لا"])
def test_the_audio_may_overrule_a_repeated_name_in_a_script_without_capitals(text):
    choices = read_script(text, Speller()).choices
    assert [[one.role for one in choice.readings] for choice in choices] == [[None, "label"]] * 2
