"""Two ways to spell the same words as positions: in morphemes, and in subwords."""

from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from corpusmill.formats.arrays import offsets_of
from corpusmill.formats.text.analyses import gather_analyses
from corpusmill.records import Analysis
from corpusmill.text.export.tokenizer import SPECIAL_TOKENS, learn_tokenizer
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.masking import Mask
from corpusmill.text.mlm.positions import TypeTable
from corpusmill.text.mlm.schema import Ids, Schema
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.probe.model import TwoTierModel
from corpusmill.text.probe.windows import Phrase, hiding, window_of
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import UNK

Words = list[str]

_SPECIALS = len(SPECIAL_TOKENS)


@dataclass(frozen=True)
class Lexicon:
    schema: Schema
    phrases: dict[str, Phrase]

    def items(self, windows: list[list[Words]]) -> list[Item]:
        """One for each run of sentences."""
        joined = [[self._joined(words) for words in window] for window in windows]
        longest = max(sum(phrase.columns.shape[1] for phrase in window) for window in joined)
        schema = replace(self.schema, max_seq_len=1 + longest)
        return [window_of(window, schema) for window in joined]

    def mask(self, words: Words, place: int) -> Mask:
        """It hides one word of an item that has only this sentence."""
        offsets = 1 + offsets_of([self.phrases[word].columns.shape[1] for word in words])
        return hiding(np.arange(offsets[place], offsets[place + 1]))

    def _joined(self, words: Words) -> Phrase:
        own = [self.phrases[word] for word in words]
        return Phrase(np.hstack([p.columns for p in own]), np.concatenate([p.affixes for p in own]))


def morpheme_lexicon(
    words: Words, analyzer: Analyzer, vocab: Vocabularies, schema: Schema
) -> Lexicon:
    analysed = analyzer.analyse_sentences(words)
    text = gather_analyses(list(one) or [Analysis(UNK, (UNK,))] for one in analysed)
    types = TypeTable(text, vocab)
    arrays = types.expand(text.words)
    columns = np.stack([arrays[key] for key in ("tags", "stems", "afsets", "affix_lengths")])
    offsets = offsets_of(types.lengths[text.words])[text.sentence_offsets]
    affixes = np.split(arrays["affixes"], offsets_of(columns[3])[offsets[1:-1]])
    phrases = map(Phrase, (columns[:, start:end] for start, end in pairwise(offsets)), affixes)
    return Lexicon(schema, dict(zip(words, phrases, strict=True)))


def subword_lexicon(words: Words, train: list[Words], rival: Schema) -> Lexicon:
    """With as many subwords as give its model the parameters of `rival`'s, if the text has them."""
    least, one_more = (_parameters(_subword_schema(_SPECIALS + n, rival)) for n in (1, 2))
    size = _SPECIALS + 1 + (_parameters(rival) - least) // (one_more - least)
    tokenizer = learn_tokenizer(map(" ".join, train), {*"".join(chain(*train))}, size)
    phrases = {}
    for word in words:
        ids = tokenizer.encode(word, add_special_tokens=False).ids or [1]
        columns = np.array([[_SPECIALS] * len(ids), ids, [_SPECIALS] * len(ids), [0] * len(ids)])
        phrases[word] = Phrase(columns, np.zeros(0, np.int64))
    return Lexicon(_subword_schema(tokenizer.get_vocab_size(), rival), phrases)


def _subword_schema(size: int, rival: Schema) -> Schema:
    """Subwords are the stems. There is one tag, and there are no affixes."""
    one = Ids(_SPECIALS + 1, cls=2, sep=3, msk=4, specials=tuple(range(_SPECIALS)))
    return Schema(rival.max_seq_len, 0, False, False, one, replace(one, rows=size), one, 1)


def _parameters(schema: Schema) -> int:
    return int(TwoTierModel(schema).num_parameters())
