"""ELAN files: the user's own with our tiers added, or new ones."""

from pathlib import Path
from xml.etree.ElementTree import Element

from corpusmill.formats.annotations.baselines import baseline_line, whole_ms
from corpusmill.formats.annotations.elan.media import media_links, origin_of, relink
from corpusmill.formats.annotations.elan.reading import elan_tiers, read_elan
from corpusmill.formats.annotations.elan.writing import (
    add_alignment,
    new_elan,
    our_tiers,
    save_elan,
)
from corpusmill.formats.transcripts import read_resolution
from corpusmill.speech.export.documents.files import Originals, new_file, recordings_to_write
from corpusmill.speech.export.documents.tiers import alignment_tiers, baseline_of


def export_elan(
    audio_root: Path,
    corpus_path: Path,
    originals: Originals,
    for_all: bool,
    folder: Path,
    pieces: list[Path],
    resolutions: list[Path],
    elan_out: Path,
    baselines_out: Path,
) -> None:
    """`folder` is where `elan_out` will lie, from which the links to the media start."""
    recordings = recordings_to_write(audio_root, corpus_path, pieces, originals, for_all)
    elan_out.mkdir()
    resolution = read_resolution(resolutions)
    with baselines_out.open("wb") as baselines:
        for name, parts, original in recordings:
            base, source = original.checked_base(), parts[0].source
            root = read_elan(base.path) if base else new_elan()
            kinds = ("utterances",) * (not base or _has_our_utterances(root)) + ("words", "phones")
            origin_s = origin_of(source.path, media_links(root))
            retyped = original.retyped_with(elan_tiers(root, origin_s))
            tiers = alignment_tiers(parts, kinds, retyped, lambda time_s: whole_ms(time_s) / 1000)
            add_alignment(root, tiers, origin_s)
            if not source.is_command:
                old_folder = Path(base.path if base else source.path).parent
                relink(root, source.path, str(old_folder), (folder / name).parent)
            save_elan(root, new_file(elan_out, f"{name}.eaf"))
            baselines.write(baseline_line(name, baseline_of(parts, tiers, original, resolution)))


def _has_our_utterances(root: Element) -> bool:
    return any("utterances" in tier.get("TIER_ID", "") for tier in our_tiers(root))
