"""An icefall `lang_bpe` folder, short of the graphs that need k2."""

import shutil
from pathlib import Path

from corpusmill.formats.symbols import write_symbols
from corpusmill.speech.selection.select import Selection
from corpusmill.tokenizers.sentence_piece import SentencePiece, load_processor

# icefall's symbols, in its order. They open and close words.txt.
_FIRST = ("<eps>", "!SIL", "<SPOKEN_NOISE>", "<UNK>")
_LAST = ("#0", "<s>", "</s>")


def write_lang(
    selection: Selection, tokenizers: list[Path], pieces: list[Path], output: Path
) -> None:
    """The words are those of `train`."""
    [tokenizer] = (folder for folder in tokenizers if folder.name == "sentencepiece")
    output.mkdir()
    for name in (SentencePiece.FILE, "tokens.txt"):
        shutil.copyfile(tokenizer / name, output / name)
    seen: set[str] = set()
    with (output / "transcript_words.txt").open("w", encoding="utf-8") as transcripts:
        for piece in selection.read(pieces):
            transcripts.write(f"{piece.normalized}\n")
            seen.update(piece.normalized.split())
    model = load_processor(tokenizer / SentencePiece.FILE)
    # By way of ids, so that a character which the model lacks is spelled `<unk>`.
    spellings = ((w, model.id_to_piece(model.encode(w))) for w in sorted(seen - {*_FIRST, *_LAST}))
    lexicon = {word: spelling for word, spelling in spellings if spelling}
    write_symbols(output / "words.txt", [*_FIRST, *lexicon, *_LAST])
    lexicon["<UNK>"] = ["▁", model.id_to_piece(model.unk_id())]
    lines = (f"{word} {' '.join(spelling)}\n" for word, spelling in lexicon.items())
    (output / "lexicon.txt").write_text("".join(lines), encoding="utf-8")
