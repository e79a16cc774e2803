"""Markup and brackets. Their marks are never speech, and what stands between them may be."""

from collections import defaultdict
from collections.abc import Iterator

import regex

from corpusmill.normalize import BRACKETS, LETTER_OR_DIGIT
from corpusmill.records import Alternative, Choice
from corpusmill.speech.align.hmm.spelling.script import AS_WRITTEN, BLANK

_TAG_NAMES = "i|b|u|s|em|strong|font|span|sub|sup|small|mark|br|p|div"
_MARKUP = regex.compile(
    r"</[^<>]+>|<(?P<name>\w+)[^<>]*>(?=.{0,2000}?</(?P=name)>)"  # A tag that is closed.
    rf"|<(?:{_TAG_NAMES})(?: \w+=[^<>]*)? ?/?>|\{{\\[^{{}}]*\}}"  # HTML's and SubStation's.
    r"|(?<!\S)\*\*(?=\p{L}[^*]{0,200}\*\*)|\*\*(?<=(?<!\S)\*\*\p{L}[^*]{0,200}\*\*)"  # Markdown's.
    r"|(?<=<)<[^<>]{1,60}>(?=[^<>]*[\p{L}<])",  # GAT's comment on a manner: <<p> soft>.
    regex.IGNORECASE,
)
_NEVER_SPOKEN = regex.compile(
    r"[♩-♬🎵🎶]+|\[[<>]\d?\]"  # Music, and CHAT's marks of overlap.
    r"|(?<=\p{Han})[(（《][\p{Hiragana}\p{Katakana}ー]+[)）》]"  # How the Han before it is read.
)
_OPENING_OF = {closing: opening for opening, closing in BRACKETS.items()}
_BRACKET = regex.compile(f"[{regex.escape(''.join([*BRACKETS, *_OPENING_OF]))}]")
_STARRED = regex.compile(r"(?<!\S)\*\p{L}[^*]{0,40}(?<! )\*(?!\w)")  # An action, or stress.
# Conversation analysts write >faster< as well as <slower>.
_REVERSED = regex.compile(r"(?<!\S)>(?=\p{L})|(?<=\p{L}\p{P}*)<(?!\S)")
# A bracket's number or manner, repeated at both ends: [2 so 2], <VOX so VOX>, <@ so @>.
_REPEATED = regex.compile(r"(\d|(?:[A-Z][A-Z0-9]{0,4}|[@%]+)(?= )).*\p{Ll}.*(\1)")
# A bracket that touches a word and has no partner, as where an overlap runs into the next turn.
_STRAY = regex.compile(r"(?<!\S)[\[{<⌈⌊]+(?=\p{L})|(?<=\p{L}\p{P}*)[\]}>⌉⌋]+(?!\S)")
_MAX_CHARACTERS = 300  # A bracket that is not closed within a few lines is taken for a typo.
_USUALLY_SPOKEN = "(（*"
_NOTE = Alternative(role="note")
# Sounds and unclear speech can pass for a few letters, so the usual notes need strong evidence.
_USUAL_NOTE = regex.compile(
    r"(?i)\W*(inaudible|unintelligible|indistinct|unclear|crosstalk|unk|x{2,3}|sic|sil|silence|noise"
    r"|music|applause|laughter|(laugh|cough|sigh|chuckle|breath)(s|ing)?)\W*"
)
_SPOKEN_USUAL_NOTE, _SPOKEN_NOTE = Alternative(cost=20.0), Alternative(cost=0.1)


def read_brackets(text: str) -> tuple[str, list[Choice]]:
    """The text with `BLANK` for its marks, and a choice for all that may be a note."""
    text = _MARKUP.sub(_blanked, text)
    choices = [Choice(*match.span(), (_NOTE,)) for match in _NEVER_SPOKEN.finditer(text)]
    text = _REVERSED.sub(_blanked, _NEVER_SPOKEN.sub(_blanked, text))
    if not (pairs := sorted([*_pairs(text), *(match.span() for match in _STARRED.finditer(text))])):
        return _STRAY.sub(_blanked, text), choices
    characters, outer = list(text), (0, 0)
    for start, end in pairs:
        marks = [start, end - 1]
        if text[start] in "[<" and (repeated := _REPEATED.fullmatch(text, start + 1, end - 1)):
            marks += [*range(*repeated.span(1)), *range(*repeated.span(2))]
        for place in marks:
            characters[place] = BLANK
        if outer != (start - 1, end + 1):  # Doubled brackets are one pair.
            choices.append(Choice(start, end, _readings(text[start:end])))
        outer = start, end
    return _STRAY.sub(_blanked, "".join(characters)), choices


def _readings(bracketed: str) -> tuple[Alternative, ...]:
    if not LETTER_OR_DIGIT.search(bracketed):
        return (_NOTE,)
    if _USUAL_NOTE.fullmatch(bracketed):
        return _SPOKEN_USUAL_NOTE, _NOTE
    return AS_WRITTEN if bracketed[0] in _USUALLY_SPOKEN else _SPOKEN_NOTE, _NOTE


def _pairs(text: str) -> Iterator[tuple[int, int]]:
    """Each kind is paired by itself, since an overlap may end inside a change of tempo."""
    opened = defaultdict(list)
    for match in _BRACKET.finditer(text):
        if match[0] in BRACKETS:
            opened[match[0]].append(match.start())
        elif own := opened[_OPENING_OF[match[0]]]:
            start = own.pop()
            if match.end() - start <= _MAX_CHARACTERS:
                yield start, match.end()


def blank_out(text: str) -> str:
    return regex.sub("[^ ]", BLANK, text)


def _blanked(match: regex.Match[str]) -> str:
    return blank_out(match[0])
