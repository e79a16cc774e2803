"""Analysed sentences and masked items, as words made of named morphemes."""

from dataclasses import dataclass, replace

import regex

from corpusmill.formats.arrays import offsets_of
from corpusmill.formats.text.analyses import Analyses
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.masking import MASKED, REPLACED
from corpusmill.text.vocab.vocabularies import Vocabularies

_PREFIX, _SUFFIX, _SUBWORD = "PRE:", "SUF:", "T:"
_WORD_START = "▁"
_MARK = regex.compile(r"[\p{M}\p{GCB=SpacingMark}]")
_SHAPELESS = regex.compile(r"[\p{Z}\p{C}]*")


@dataclass(frozen=True)
class GlossedMorpheme:
    name: str
    """As in the vocabularies."""
    is_stem: bool

    @property
    def text(self) -> str:
        """Of the stem `GROUP:text`, or the affix `GROUP:slot:text`. A gloss names its slot."""
        *names, text = self.name.split(":", 1 if self.is_stem else 2)
        if self.is_subword or _WORD_START in text:
            return text.replace(_WORD_START, "")
        is_named = self.is_gloss and len(names) == 2 and not names[1].isdecimal()
        return f"{names[1]}={text}" if is_named and text else text or self.name

    def shown(self, is_boxed: bool) -> str:
        """A box would part a mark from its letter, and would look empty around a bare space."""
        if self.is_subword and not is_boxed:
            return self.text
        if _SHAPELESS.fullmatch(self.text):
            return " ".join(f"U+{ord(one):04X}" for one in self.text) or "␣"
        return f"◌{self.text}" if _MARK.match(self.text) else self.text

    @property
    def is_subword(self) -> bool:
        return self.is_stem and self.name.startswith(_SUBWORD)

    @property
    def is_special(self) -> bool:
        return self.name.startswith("<")

    @property
    def is_gloss(self) -> bool:
        """An affix whose place beside the stem is unknown, such as a treebank's feature."""
        return not self.is_stem and not self.name.startswith((_PREFIX, _SUFFIX))


@dataclass(frozen=True)
class GlossedWord:
    tag: str
    morphemes: list[GlossedMorpheme]
    action: str = ""
    """For a word to predict: `masked`, `replaced` or `unchanged`."""

    @property
    def has_induced_tag(self) -> bool:
        return self.tag.startswith("I#")

    @property
    def is_subwords(self) -> bool:
        return self.morphemes[0].is_subword


class Sentences:
    """The sentences of a shard of analyses. `vocab` names the ids of a `parsed` corpus."""

    def __init__(self, text: Analyses, vocab: Vocabularies | None) -> None:
        self._text = text
        self._stem_offsets = offsets_of(text.stem_lengths)
        self._affix_offsets = offsets_of(text.affix_lengths)
        self._names = dict(text.names)
        if text.numbered and vocab:
            for kind, numbers in text.names.items():
                table = getattr(vocab, kind)
                self._names[kind] = [table.names[id_] for id_ in table.encode(numbers, True)]

    def __len__(self) -> int:
        return len(self._text.sentence_offsets) - 1

    def __getitem__(self, number: int) -> list[GlossedWord]:
        start, end = self._text.sentence_offsets[number : number + 2]
        return [self._word(type_) for type_ in self._text.words[start:end].tolist()]

    def _word(self, type_: int) -> GlossedWord:
        text, names = self._text, self._names
        stems = text.stems[slice(*self._stem_offsets[type_ : type_ + 2])]
        affixes = text.affixes[slice(*self._affix_offsets[type_ : type_ + 2])]
        return _word(
            names["tags"][text.tags[type_]],
            [names["stems"][index] for index in stems],
            [names["affixes"][index] for index in affixes],
        )


def item_words(item: Item, vocab: Vocabularies) -> list[GlossedWord]:
    """A word for each position, unmasked, with what its mask does to it."""
    words = [_word(tag, [stem], affixes) for tag, stem, affixes in item.morphemes(vocab)]
    for position, bits in zip(item.mask.positions, item.mask.actions, strict=True):
        action = "masked" if bits & MASKED else "replaced" if bits & REPLACED else "unchanged"
        words[position] = replace(words[position], action=action)
    return words


def joined(positions: list[GlossedWord]) -> list[list[GlossedWord]]:
    """The positions of each written word. In an item, each of a word's subwords has its own."""
    words: list[list[GlossedWord]] = []
    for position in positions:
        opens = position.morphemes[0].name.startswith(_SUBWORD + _WORD_START)
        if words and words[-1][-1].is_subwords and position.is_subwords and not opens:
            words[-1].append(position)
        else:
            words.append([position])
    return words


def text_of(word: list[GlossedWord]) -> str:
    morphemes = (morpheme for position in word for morpheme in position.morphemes)
    return "".join(m.text for m in morphemes if not (m.is_gloss or m.is_special))


def _word(tag: str, stems: list[str], affixes: list[str]) -> GlossedWord:
    before = [GlossedMorpheme(name, False) for name in affixes if name.startswith(_PREFIX)]
    after = [GlossedMorpheme(name, False) for name in affixes if not name.startswith(_PREFIX)]
    return GlossedWord(tag, [*before, *(GlossedMorpheme(name, True) for name in stems), *after])
