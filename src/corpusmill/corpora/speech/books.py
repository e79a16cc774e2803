"""A book: the one text from which a corpus's untranscribed recordings are read."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from corpusmill.corpora.documents.links import without_language
from corpusmill.corpora.documents.reading import SUBTITLE_SUFFIXES
from corpusmill.corpora.files.lines import check_decoded, read_lines
from corpusmill.corpora.files.walk import best_files, is_notice, walk
from corpusmill.corpora.limits import MAX_BOOK_WORDS
from corpusmill.corpora.speech.transcript_files import TRANSCRIPT_SUFFIXES
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES, audio_file
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection

_FOLDERS_TO_SNIFF = 200
_MIN_BOOK_BYTES = 10_000
_MAX_BYTES_PER_S = 200  # Several times what anyone reads aloud, in any script.


def read_book(path: Path, encoding: str) -> str:
    lines = []
    for _, line in read_lines(path, encoding):
        if isinstance(line, Rejection):
            raise UserError(f"{line.source}: {line.detail}. Break the book into lines.")
        lines.append(line)
    check_decoded(text := "\n".join(lines), path, encoding)
    if not any(map(str.isalpha, text)):
        raise UserError(f"The book {path} has no words.")
    if (words := len(text.split())) > MAX_BOOK_WORDS:
        raise UserError(
            f"The book {path} has {words:,} words, and the limit is {MAX_BOOK_WORDS:,}. Divide it "
            "and its recordings into several corpora."
        )
    return text


def has_lone_audio(root: Path) -> bool:
    """Whether a folder holds a recording with no transcript beside it."""
    return any(audio and not text for audio, text in _pairs(root))


def likely_book(root: Path) -> Path | None:
    """A folder's only long text that is too long for its recording, or that has none."""
    texts = [
        text
        for audio, text in _pairs(root)
        if text and text.suffix.lower() == ".txt" and text.is_file() and not is_notice(text.name)
        if (size := text.stat().st_size) >= _MIN_BOOK_BYTES
        if (_is_too_long(size, audio) if audio else has_lone_audio(root))
    ]
    return texts[0] if len(texts) == 1 else None


def _pairs(root: Path) -> Iterator[tuple[Path | None, Path | None]]:
    for folder, names in islice(walk(root), _FOLDERS_TO_SNIFF):
        audio, texts = (
            {stem: Path(folder, name) for stem, name in best_files(names, suffixes)[0].items()}
            for suffixes in (AUDIO_SUFFIXES, TRANSCRIPT_SUFFIXES)
        )
        texts |= {
            without_language(stem): path
            for stem, path in texts.items()
            if path.suffix.lower() in SUBTITLE_SUFFIXES
        }
        yield from ((audio.get(stem), texts.get(stem)) for stem in audio | texts)


def _is_too_long(size: int, audio: Path) -> bool:
    with suppress(RecordError), audio_file(str(audio), audio.name) as file:
        return size > _MAX_BYTES_PER_S * file.info.samples / file.info.sample_rate
    return False
