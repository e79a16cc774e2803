"""Praat TextGrids: one for each audio file, with tiers named as the Montreal Forced Aligner's."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from praatio.data_classes.interval_tier import IntervalTier
from praatio.data_classes.textgrid import Textgrid
from praatio.utilities.constants import Interval

from corpusmill.speech.export.pieces import Piece
from corpusmill.speech.export.recordings import Names, Recording, read_recordings

_MAX_STEM_BYTES = 235  # Leaves room for a number and the extension in a name of 255 bytes.


def export_textgrids(audio_root: Path, corpus_path: Path, pieces: list[Path], output: Path) -> None:
    recordings = read_recordings(pieces, audio_root)
    output.mkdir()
    for recording, path in zip(recordings, textgrid_paths(recordings, corpus_path), strict=True):
        write_textgrid(output / path, list(recording.pieces()))


def textgrid_paths(recordings: list[Recording], corpus_path: Path) -> Iterator[str]:
    """Relative paths that mirror the audio files' own, so that the two trees can be merged."""
    folders = {Path(r.first.audio).parent for r in recordings if not r.first.is_command}
    root = corpus_path
    if not all(_normal(folder).is_relative_to(root) for folder in folders):
        root = Path(os.path.commonpath(list(map(_normal, folders))))
    names = Names()
    for recording in recordings:
        name = Path(recording.id)
        if not recording.first.is_command:
            audio = _normal(Path(recording.first.audio)).relative_to(root)
            name = audio.with_name(audio.stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore"))
        yield f"{names.take(str(name))}.TextGrid"


def write_textgrid(path: Path, pieces: list[Piece]) -> None:
    """Write one audio file's pieces, given in order of time."""
    end_s = pieces[0].source.duration_s
    grid = Textgrid(0, end_s)
    speakers = sorted({piece.speaker for piece in pieces})
    has_phones = any(word.phones for piece in pieces for word in piece.words)
    for speaker in speakers:
        prefix = f"{speaker} - " if len(speakers) > 1 else ""
        for number, lane in enumerate(_lanes(p for p in pieces if p.speaker == speaker), 1):
            words = [word for piece in lane for word in piece.words]
            tiers = {"words": [Interval(w.start, w.end, w.word) for w in words]}
            if has_phones:
                phones = (phone for word in words for phone in word.phones)
                tiers["phones"] = [Interval(p.start, p.end, p.phone) for p in phones]
            for kind, intervals in tiers.items():
                name = f"{prefix}{kind} {number}" if number > 1 else f"{prefix}{kind}"
                grid.addTier(IntervalTier(name, _without_instants(intervals), 0, end_s))
    if events := _events(pieces):
        grid.addTier(IntervalTier("events", events, 0, end_s))
    path.parent.mkdir(parents=True, exist_ok=True)
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def _events(pieces: list[Piece]) -> list[Interval]:
    """Where utterances overlap, so may their events, and the earlier one is kept whole."""
    kept: list[Interval] = []
    for event in sorted((e for piece in pieces for e in piece.events), key=lambda e: e.start):
        start = max(event.start, kept[-1].end) if kept else event.start
        if start < event.end:
            kept.append(Interval(start, event.end, event.kind))
    return kept


def _normal(path: Path) -> Path:
    """Without `..`, which could lead a TextGrid out of its folder."""
    return Path(os.path.normpath(path))


def _lanes(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """Intervals on a tier cannot overlap, so pieces whose words do go on further tiers."""
    lanes: list[list[Piece]] = []
    for piece in sorted((p for p in pieces if p.words), key=lambda p: p.words[0].start):
        free = (lane for lane in lanes if lane[-1].words[-1].end <= piece.words[0].start)
        if lane := next(free, None):
            lane.append(piece)
        else:
            lanes.append([piece])
    return lanes


def _without_instants(intervals: list[Interval]) -> list[Interval]:
    """Praat has no intervals of zero length, so such a label joins its neighbour's."""
    kept: list[Interval] = []
    waiting: list[str] = []
    for start, end, label in intervals:
        if end > start:
            kept.append(Interval(start, end, " ".join([*waiting, label])))
            waiting = []
        elif kept and kept[-1].end == start:
            kept[-1] = _extended(kept[-1], [label])
        else:
            waiting.append(label)
    if kept:
        kept[-1] = _extended(kept[-1], waiting)
    return kept


def _extended(interval: Interval, labels: list[str]) -> Interval:
    return Interval(interval.start, interval.end, " ".join([interval.label, *labels]))
