"""Praat TextGrids: one for each audio file."""

from pathlib import Path

from corpusmill.formats.annotations.baselines import baseline_line
from corpusmill.formats.annotations.textgrid import TextGrid, read_textgrid
from corpusmill.formats.transcripts import read_resolution
from corpusmill.speech.export.documents.files import Originals, new_file, recordings_to_write
from corpusmill.speech.export.documents.tiers import alignment_tiers, baseline_of


def export_textgrids(
    audio_root: Path,
    corpus_path: Path,
    originals: Originals,
    pieces: list[Path],
    resolutions: list[Path],
    textgrids_out: Path,
    baselines_out: Path,
) -> None:
    recordings = recordings_to_write(audio_root, corpus_path, pieces, originals, for_all=True)
    textgrids_out.mkdir()
    resolution = read_resolution(resolutions)
    with baselines_out.open("wb") as baselines:
        for name, parts, original in recordings:
            grid = TextGrid(0, parts[0].source.duration_s)
            if base := original.checked_base():
                grid = read_textgrid(base.path, base.encoding)
            tiers = alignment_tiers(parts, ("words", "phones"), original.retyped_with(grid.tiers()))
            grid = grid.with_alignment(tiers, keep_lone_words=bool(original.source))
            grid.save(new_file(textgrids_out, f"{name}.TextGrid"))
            baselines.write(baseline_line(name, baseline_of(parts, tiers, original, resolution)))
