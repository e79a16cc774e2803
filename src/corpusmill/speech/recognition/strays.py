"""Words that a model has put into a noise beside their sentence."""

from collections import defaultdict

from corpusmill.corpora.matching import compare_words
from corpusmill.speech.recognition.activity import Window
from corpusmill.speech.recognition.recogniser import Listener, Passage

_MOST_WORDS = 2
_MIN_PAUSE_S = 0.5
_SURE = 0.5


def without_strays(
    window: Window, passage: Passage, recogniser: Listener
) -> tuple[Window, Passage]:
    """Listen again without each short stretch that may be one. A word that was there is lost."""
    doubtful = _doubtful(window, passage)
    if not doubtful or len(doubtful) == len(window.stretches):
        return window, passage
    shorter = window.without({*doubtful})
    [again] = recogniser.recognise([shorter], passage.language)
    still_heard, _ = compare_words(passage.words, again.words)
    words = (number for own in doubtful.values() for number in own)
    is_lost = any(n not in still_heard and passage.confidences[n] > _SURE for n in words)
    return (window, passage) if is_lost else (shorter, again)


def _doubtful(window: Window, passage: Passage) -> dict[int, list[int]]:
    """By stretch, the few words that stand apart there and are not plainly a sentence."""
    words = defaultdict(list)
    for number, stretch in enumerate(window.stretches_at(passage.ends_s)):
        words[stretch].append(number)

    def stands_apart(stretch: int) -> bool:
        (_, end_s), *later = window.stretches[stretch:]
        return not later or later[0][0] - end_s >= _MIN_PAUSE_S

    return {
        stretch: own
        for stretch, own in words.items()
        if len(own) <= _MOST_WORDS and window.may_be_noise(stretch) and stands_apart(stretch)
        if passage.words[own[-1]][-1].isalnum() or passage.confidences[own[-1]] <= _SURE
    }
