"""Saving hits as a ZIP file of clips with a table, sent as it is made."""

import csv
import io
import math
from collections.abc import Iterator
from zipfile import ZipFile

import soundfile

from corpusmill.corpora.speech.ids import safe_id
from corpusmill.errors import UserError
from corpusmill.formats.spreadsheets import formula_escaped
from corpusmill.review.catalogue import Catalogue
from corpusmill.review.rows import Row
from corpusmill.review.search import Hits

MAX_CLIPS = 10_000
_MAX_CLIP_S = 600
_COLUMNS = ("file", "corpus", "id", "speaker", "audio", "start", "end", "score")
_COLUMNS_OF_TEXT = ("before", "hit", "after", "problem")


class _Pipe(io.BytesIO):
    def tell(self) -> int:
        raise io.UnsupportedOperation  # So ZipFile never goes back to what has been sent.

    def drain(self) -> bytes:
        content = self.getvalue()
        self.truncate(self.seek(0))
        return content


def zipped_clips(catalogue: Catalogue, hits: Hits) -> Iterator[bytes]:
    """A hit whose audio cannot be read has a row in the table, which says why."""
    pipe, text = _Pipe(), io.StringIO()
    fields = sorted({field for n in hits.rows for field in catalogue.rows[n].metadata or ()})
    columns = [*_COLUMNS, *_COLUMNS_OF_TEXT, *(f"metadata.{field}" for field in fields)]
    table = csv.DictWriter(text, columns, delimiter="\t", lineterminator="\n")
    table.writeheader()
    with ZipFile(pipe, "w") as archive:
        for serial, (number, first, end) in enumerate(zip(*hits, strict=True), 1):
            row, *_ = passage = catalogue.passage(number, end)
            cells = dict(zip(_COLUMNS_OF_TEXT, in_context(passage, first, end), strict=False))
            cells |= {"corpus": row.corpus, "id": row.name, "speaker": row.speaker}
            cells |= {f"metadata.{k}": str(v) for k, v in (row.metadata or {}).items()}
            try:
                wav, facts = _clip(catalogue, passage, first, end)
                cells |= facts | {"file": f"clips/{serial:05}-{safe_id(row.source_id)}.wav"}
                archive.writestr(cells["file"], wav)
            except UserError as error:
                cells["problem"] = str(error)
            table.writerow({name: formula_escaped(cell) for name, cell in cells.items()})
            yield pipe.drain()
        archive.writestr("hits.tsv", text.getvalue())
    yield pipe.drain()


def in_context(rows: list[Row], first: int, end: int) -> tuple[str, str, str]:
    """The words before a hit, its own and those after."""
    words = [word for row in rows for word in row.text.split()]
    end = end or len(words)
    return " ".join(words[:first]), " ".join(words[first:end]), " ".join(words[end:])


def _clip(
    catalogue: Catalogue, rows: list[Row], first: int, end: int
) -> tuple[bytes, dict[str, str]]:
    (track, start_s, end_s), score = catalogue.audio.of(rows[0]), rows[0].score
    if words := [word for row in rows for word in catalogue.words(row)][first:end]:
        start_s, end_s, score = words[0].start, words[-1].end, min(word.score for word in words)
    elif end:
        raise UserError("Its words have no times, since it was dropped before it was aligned.")
    if end_s - start_s > _MAX_CLIP_S:
        raise UserError(f"It is longer than {_MAX_CLIP_S} s.")
    samples, rate = track.read(start_s, end_s)
    soundfile.write(wav := io.BytesIO(), samples.clip(-1, 1), rate, "PCM_16", format="WAV")
    facts = {"audio": track.path, "start": f"{start_s:.3f}", "end": f"{end_s:.3f}"}
    return wav.getvalue(), facts | ({} if math.isnan(score) else {"score": f"{score:.3f}"})
