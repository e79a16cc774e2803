"""Masked items and analysed sentences, as morphemes."""

from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.text.analyses import Analyses
from corpusmill.report.samples.morphemes import Sentences
from corpusmill.report.show import Records
from corpusmill.report.show.printing import paragraph
from corpusmill.text.mlm.reader import ItemReader, MlmIndex
from corpusmill.text.vocab.vocabularies import Vocabularies


def item_records(folder: Path, part: Path, id: str | None) -> Records:
    """The items of `part`, which is the masked-LM `folder` or lies in its items or masks.

    They are numbered and masked as `MlmDataset` gives them, in the masks' epoch or else in 0.
    """
    index, vocab = MlmIndex.load(folder), Vocabularies.load(folder / "vocab")
    epoch, files = 0, Path(*part.relative_to(folder).parts[1:])
    if part.is_relative_to(folder / "masks") and files.parts:
        epoch, files = int(files.parts[0]), Path(*files.parts[1:])
    for split in index.shards:
        reader = ItemReader(folder, index, split, index.seed)
        for file, first, end in zip(reader.files, reader.offsets, reader.offsets[1:], strict=False):
            for number in (
                _chosen(range(first, end), id) if Path(file).is_relative_to(files) else ()
            ):
                (item,) = reader.masked([number], epoch)
                size = f"{len(item)} positions, {len(item.mask.positions)} to predict"
                yield f"{split} item {number}, epoch {epoch}: {size}", paragraph(item.render(vocab))


def sentence_records(folder: Path, id: str | None) -> Records:
    """The sentences of a shard's analyses, text/CORPUS/shards/SHARD/`folder`."""
    text = Analyses.load(folder)
    vocab = (folder / "../../../../vocab").resolve()
    sentences = Sentences(
        text, Vocabularies.load(vocab) if text.numbered and vocab.exists() else None
    )
    for number in _chosen(range(len(sentences)), id):
        words = sentences[number]
        width = max(len(word.tag) for word in words)
        rows = (f"{w.tag:{width}}  {' + '.join(m.name for m in w.morphemes)}" for w in words)
        yield f"sentence {number}", "\n".join(rows)


def _chosen(numbers: range, id: str | None) -> range | list[int]:
    if id is None:
        return numbers
    if not id.isdecimal():
        raise UserError(f"Items and sentences go by their number, from 0, and {id!r} is not one.")
    return [int(id)] if int(id) in numbers else []
