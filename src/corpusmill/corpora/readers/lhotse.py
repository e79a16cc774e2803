"""Lhotse's manifests: cuts, or recordings with supervisions. A supervision is an utterance.

They are parsed here because importing Lhotse imports torch, which every dry-run would wait for.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

from corpusmill.corpora.files.lines import content_suffix
from corpusmill.corpora.files.paths import Finder
from corpusmill.corpora.readers import ALLOW_COMMANDS, Reader
from corpusmill.corpora.readers.json_records import (
    JSON_SUFFIXES,
    YAML_SUFFIXES,
    Item,
    Record,
    parse_item,
    read_items,
    read_objects,
)
from corpusmill.corpora.readers.supervisions import (
    Json,
    checked_entry,
    id_of,
    is_copy,
    unsupervised,
)
from corpusmill.corpora.speech.entries import Entry, Listing, Source, in_parts
from corpusmill.errors import UserError
from corpusmill.records import Rejection
from corpusmill.workflow.planning import reads

Kind = Literal["cuts", "recordings", "supervisions"]

_RECORDS_TO_SNIFF = 20


class _Listed(NamedTuple):
    """A recording or a supervision, kept as its line, which is quicker to compare."""

    key: str
    """The recording's id."""
    where: str
    path: str
    item: Item

    def parsed(self, encoding: str) -> Json:
        return cast(Record, parse_item(self.item, self.path, encoding))[1]


def read_lhotse(source: Source) -> Listing:
    path, encoding = source.corpus.path, source.corpus.encoding
    manifests = _find_manifests(path, encoding)
    if manifests["cuts"]:
        seen: dict[str, tuple[str, Entry]] = {}
        for manifest in manifests["cuts"]:
            yield from _read_cuts(manifest, encoding, seen)
    elif manifests["recordings"] and manifests["supervisions"]:
        yield from _read_pairs(manifests["recordings"], manifests["supervisions"], encoding)
    else:
        found = "".join(f"; it has only {kind}" for kind, paths in manifests.items() if paths)
        raise UserError(
            f"{path} has neither Lhotse cuts, nor recordings with supervisions beside them{found}."
        )


def manifest_kind(path: Path, encoding: str) -> Kind | None:
    for record in islice(read_objects(path, encoding), _RECORDS_TO_SNIFF):
        keys = {} if isinstance(record, Rejection) else record[1]
        if "supervisions" in keys or "tracks" in keys:
            return "cuts"
        if "sources" in keys and "sampling_rate" in keys:
            return "recordings"
        if "recording_id" in keys and "start" in keys and "id" in keys:
            return "supervisions"
    return None


def _is_manifest(path: Path) -> bool:
    return manifest_kind(path, "utf-8") is not None


def _manifests_in(folder: Path, encoding: str) -> Iterator[tuple[Kind, Path]]:
    for path in reads.glob(folder, "[!.]*"):
        if content_suffix(path) in (*JSON_SUFFIXES, *YAML_SUFFIXES) and not path.is_dir():
            try:
                if kind := manifest_kind(path, encoding):
                    yield kind, path
            except UserError:
                if any(word in path.name for word in ("cuts", "recordings", "supervisions")):
                    raise


def _find_manifests(path: Path, encoding: str) -> dict[Kind, list[Path]]:
    """A folder's manifests; or the given one, with its partner if it needs one."""
    found: dict[Kind, list[Path]] = {"cuts": [], "recordings": [], "supervisions": []}
    if path.is_dir():
        for kind, manifest in _manifests_in(path, encoding):
            found[kind].append(manifest)
    elif given := manifest_kind(path, encoding):
        found[given] = [path]
        if given != "cuts":
            other: Kind = "recordings" if given == "supervisions" else "supervisions"
            partner = path.with_name(path.name.replace(given, other))
            beside = (p for kind, p in _manifests_in(path.parent, encoding) if kind == other)
            found[other] = [partner] if partner != path and reads.exists(partner) else list(beside)
    return found


def _read_cuts(path: Path, encoding: str, seen: dict[str, tuple[str, Entry]]) -> Listing:
    """Lhotse copies a supervision into each cut that it overlaps, and it is still one record."""
    finder = Finder(path.parent)
    for record in read_objects(path, encoding):
        if isinstance(record, Rejection):
            yield record
            continue
        where, cut = record
        supervised = list(_supervisions(cut))
        if not supervised:
            yield unsupervised("cut", where, cut, cut, finder)
        for supervision, owner in supervised:
            entry = checked_entry(where, supervision, owner, finder)
            if isinstance(entry, Entry):
                first_cut, first = seen.setdefault(entry.id, (id_of(cut), entry))
                if first_cut != id_of(cut) and is_copy(entry, first):
                    continue
            yield entry


def _supervisions(cut: Any) -> Iterator[tuple[Any, Json]]:
    """Each supervision and its cut. For a cut that pads, joins or mixes others, that is a track."""
    match cut:
        case {"tracks": list(tracks)}:
            for track in tracks:
                yield from _supervisions(isinstance(track, dict) and track.get("cut"))
        case {"supervisions": list(supervisions)}:
            yield from ((supervision, cut) for supervision in supervisions)


def _read_pairs(
    recording_files: list[Path], supervision_files: list[Path], encoding: str
) -> Listing:
    recordings: dict[str, _Listed] = {}
    for one in _listed(recording_files, encoding, "id"):
        if isinstance(one, Rejection):
            yield one
        elif (first := recordings.setdefault(one.key, one)) is not one:
            yield Rejection(one.key, one.where, "duplicate_id", f"{first.where} has the same id")
    unused, supervisions = dict(recordings), [*_listed(supervision_files, encoding, "recording_id")]
    yield from (one for one in supervisions if isinstance(one, Rejection))
    pairs = [(one, recordings.get(one.key)) for one in supervisions if isinstance(one, _Listed)]
    yield from in_parts(pairs, None, partial(_paired_entries, encoding))
    for supervision, _ in pairs:
        unused.pop(supervision.key, None)
    for one in unused.values():
        recording, finder = one.parsed(encoding), Finder(Path(one.path).parent)
        yield unsupervised("recording", one.where, recording, {"recording": recording}, finder)


def _listed(paths: list[Path], encoding: str, key: str) -> Iterator[_Listed | Rejection]:
    for path in map(str, paths):
        for item in read_items(Path(path), encoding):
            record = parse_item(item, path, encoding)
            if isinstance(record, Rejection):
                yield record
            else:
                yield _Listed(str(record[1].get(key, "")), record[0], path, item)


def _paired_entries(
    encoding: str, pairs: list[tuple[_Listed, _Listed | None]]
) -> Iterator[Entry | Rejection]:
    finder_for = cache(lambda path: Finder(Path(path).parent))
    for one, recording in pairs:
        if recording:
            cut, finder = {"recording": recording.parsed(encoding)}, finder_for(recording.path)
            yield checked_entry(one.where, one.parsed(encoding), cut, finder)
        else:
            id = id_of(one.parsed(encoding))
            yield Rejection(id, one.where, "missing_audio", f"no recording is {one.key}")


READER = Reader(read_lhotse, _is_manifest, JSON_SUFFIXES + YAML_SUFFIXES, setting=ALLOW_COMMANDS)
