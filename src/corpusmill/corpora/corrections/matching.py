"""Finding which word of which utterance each interval of a corrected file is."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from difflib import SequenceMatcher

from corpusmill.corpora.documents.timings import TierWord
from corpusmill.corpora.matching import compare_words, spelling
from corpusmill.normalize import written_words
from corpusmill.records import Utterance

_REACH_S = 5.0
"""How far outside its utterance a word may have been moved."""
_ALIKE = 0.5

Place = tuple[str, int]
"""A speaker, and the number of an interval among theirs."""


class Matcher:
    def __init__(self, words: dict[str, list[TierWord]], utterances: list[Utterance]) -> None:
        self._words, self._utterances = words, utterances
        self._middles = {
            speaker: sorted(((w.start_s + w.end_s) / 2, n) for n, (w, _) in enumerate(own))
            for speaker, own in words.items()
        }
        self._strangers = words.keys() - {name for u in utterances for name in _speakers(u)}
        self._taken: dict[Place, str] = {}

    def match(self, any_label: bool) -> dict[str, dict[int, Place]]:
        """For each utterance, its words' intervals, by the words' numbers.

        Utterances take the intervals inside them before any looks further, since a neighbour may
        have the same word. Then an interval that stands where a word should is that word if it is
        spelled nearly so, or with `any_label` however it is spelled.
        """
        found = {u.id: self._take(u, 0.0, least_likeness=None) for u in self._utterances}
        for u in self._utterances:
            if len(found[u.id]) < len(written_words(u.text)):
                found[u.id] = self._take(u, _REACH_S, 0.0 if any_label else _ALIKE)
        return found

    def _take(
        self, utterance: Utterance, reach_s: float, least_likeness: float | None
    ) -> dict[int, Place]:
        places, words = self._near(utterance, reach_s), written_words(utterance.text)
        labels = [self._words[speaker][number].word.text for speaker, number in places]
        pairs, differences = compare_words(words, labels)
        for ours, theirs in differences:
            if least_likeness is not None and len(ours) == len(theirs):
                both = zip(ours, theirs, strict=True)
                pairs |= {i: j for i, j in both if _likeness(words[i], labels[j]) >= least_likeness}
        self._taken |= {places[number]: utterance.id for number in pairs.values()}
        return {word: places[number] for word, number in sorted(pairs.items())}

    def _near(self, utterance: Utterance, reach_s: float) -> list[Place]:
        """The intervals that no other utterance has, in the order in which they were said."""
        clip = utterance.clip
        start_s, end_s = clip.offset_s - reach_s, clip.offset_s + clip.expected_s + reach_s
        if clip.duration_s is None:
            end_s = float("inf")
        own = self._words.keys() & _speakers(utterance)
        has_turns = utterance.voices or ":" in utterance.text or "：" in utterance.text
        speakers = own | self._strangers if has_turns or not own else own
        near = []
        for speaker in speakers:
            middles = self._middles[speaker]
            inside = middles[bisect_left(middles, (start_s,)) : bisect_right(middles, (end_s,))]
            # One speaker's lanes are kept apart, and several speakers take turns.
            near += [(time_s * (len(speakers) > 1), speaker, n) for time_s, n in inside]
        places = ((speaker, number) for _, speaker, number in sorted(near))
        return [place for place in places if self._taken.get(place, utterance.id) == utterance.id]


def _speakers(utterance: Utterance) -> Iterable[str]:
    return utterance.speaker, *(name for _, name in utterance.voices)


def _likeness(word: str, label: str) -> float:
    return SequenceMatcher(None, spelling(word), spelling(label)).ratio()
