"""Lhotse's manifests: cuts, or recordings with supervisions. A supervision is an utterance.

They are parsed here because importing Lhotse imports torch, which every dry-run would wait for.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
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
from corpusmill.corpora.readers.metadata import metadata_of
from corpusmill.corpora.speech.entries import Entry, Listing, Source, in_parts, seconds
from corpusmill.errors import UserError
from corpusmill.formats.rejections import RecordError
from corpusmill.records import GivenAlignment, Metadata, Rejection
from corpusmill.workflow.planning import reads

Kind = Literal["cuts", "recordings", "supervisions"]
Json = dict[str, Any]

_TRANSFORMS_THAT_KEEP_TIME = {"Resample", "Volume", "LoudnessNormalization"}
_RECORDS_TO_SNIFF = 20
_ROUNDING_S = 0.001
_MIN_SPEED, _MAX_SPEED = 0.1, 10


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
            yield _unsupervised("cut", where, cut, cut, finder)
        for supervision, owner in supervised:
            entry = _checked_entry(where, supervision, owner, finder)
            if isinstance(entry, Entry):
                first_cut, first = seen.setdefault(entry.id, (_id(cut), entry))
                if first_cut != _id(cut) and _is_copy(entry, first):
                    continue
            yield entry


def _is_copy(a: Entry, b: Entry) -> bool:
    apart_s = max(abs(a.offset_s - b.offset_s), abs((a.duration_s or 0) - (b.duration_s or 0)))
    same_audio = (a.audio, a.channel, a.speed) == (b.audio, b.channel, b.speed)
    return same_audio and a.text == b.text and apart_s < _ROUNDING_S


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
        yield _unsupervised("recording", one.where, recording, {"recording": recording}, finder)


def _unsupervised(kind: str, where: str, own: Json, cut: Json, finder: Finder) -> Entry | Rejection:
    """All of a cut or a recording, which a model may transcribe."""
    fault = "missing_transcript", f"the {kind} has no supervisions"
    entry = _checked_entry(where, {**own, "start": 0, "custom": None}, cut, finder)
    return (
        replace(entry, fault=fault)
        if isinstance(entry, Entry)
        else Rejection(_id(own), where, *fault)
    )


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
            yield _checked_entry(one.where, one.parsed(encoding), cut, finder)
        else:
            id = _id(one.parsed(encoding))
            yield Rejection(id, one.where, "missing_audio", f"no recording is {one.key}")


def _checked_entry(where: str, supervision: Any, cut: Json, finder: Finder) -> Entry | Rejection:
    try:
        return _entry(where, supervision, cut, finder)
    except RecordError as error:
        return error.rejection(_id(supervision), where)
    except KeyError as error:
        return Rejection(_id(supervision), where, "malformed_line", f"the key {error} is missing")
    except (TypeError, AttributeError, IndexError, ValueError, OverflowError) as error:
        detail = f"a value is not of the type that Lhotse writes: {error}"
        return Rejection(_id(supervision), where, "malformed_line", detail)


def _entry(where: str, supervision: Json, cut: Json, finder: Finder) -> Entry:
    if not (recording := cut.get("recording")):
        raise RecordError("missing_audio", "the cut has features but no recording")
    start_s = seconds(supervision["start"], "start")
    offset_s = round(seconds(cut.get("start", 0), "cut's start") + start_s, 9)
    speaker = supervision.get("speaker")
    entry = Entry(
        id=str(supervision["id"]),
        source=where,
        speaker="" if speaker is None else str(speaker),
        text=(supervision.get("text") or "").strip(),
        audio="",
        offset_s=0.0 if -_ROUNDING_S < offset_s < 0 else offset_s,
        duration_s=seconds(supervision["duration"], "duration"),
        speed=_speed(recording),
        listed_split=str((supervision.get("custom") or {}).get("split") or ""),
        metadata=_metadata(supervision, cut),
    )
    _set_audio(entry, recording, supervision.get("channel", cut.get("channel", 0)), finder)
    if alignment := (cut.get("custom") or {}).get("token_alignment"):
        with suppress(LookupError, TypeError):  # Only the method `given` needs it, and says so.
            entry.token_alignment = _given(alignment, cut, start_s, finder)
    return entry


def _metadata(supervision: Json, cut: Json) -> Metadata:
    """A mapping in `custom` is the manifest of an array or a recording."""
    own = {name: supervision[name] for name in ("gender", "language") if supervision.get(name)}
    fields = (cut.get("custom") or {}) | (supervision.get("custom") or {}) | own
    return metadata_of((k, v) for k, v in fields.items() if k != "split" and type(v) is not dict)


def _given(alignment: Json, cut: Json, start_s: float, finder: Finder) -> GivenAlignment:
    """Lhotse times an array from the recording's start, but icefall writes 0 for any cut.

    So an array that starts at 0, and is no longer than its cut, starts with the cut.
    """
    array, shift_s = alignment["array"], alignment["frame_shift"]
    array_start_s = seconds(alignment["start"], "token_alignment's start")
    if array_start_s or (array["shape"][0] - 1) * shift_s > cut["duration"]:
        start_s += cut["start"] - array_start_s
    located = array | {"storage_path": finder.find(array["storage_path"])}
    return GivenAlignment(alignment | {"array": located}, round(start_s, 9))


def _speed(recording: Json) -> float:
    """A perturbed recording's manifest gives times in the perturbed audio, as a `Clip` does."""
    speed = 1.0
    for transform in recording.get("transforms") or ():
        if transform["name"] == "Speed":
            speed *= float(transform["kwargs"]["factor"])
        elif transform["name"] not in _TRANSFORMS_THAT_KEEP_TIME:
            detail = f"its recording has a {transform['name']} transform; give the original"
            raise RecordError("unsupported_cut", detail)
    if not _MIN_SPEED <= speed <= _MAX_SPEED:
        raise RecordError(
            "unsupported_cut", f"its recording is played at {speed:g} times its speed"
        )
    return speed


def _set_audio(entry: Entry, recording: Json, channel: Any, finder: Finder) -> None:
    wanted = channel if isinstance(channel, list) else [int(channel)]
    source = next((s for s in recording["sources"] if wanted[0] in s["channels"]), None)
    if source is None:
        raise RecordError("missing_channel", f"its recording has no channel {wanted[0]}")
    if len(wanted) == 1 and len(source["channels"]) > 1:
        entry.channel = source["channels"].index(wanted[0])
    if source["type"] == "file":
        entry.audio = finder.find(source["source"])
    elif source["type"] == "command":
        entry.audio, entry.command_dir = source["source"].strip(), finder.folder
        entry.speaker = entry.speaker or _id(recording)
    else:
        detail = f"its audio is of type `{source['type']}`; save the recording as a file"
        raise RecordError("unsupported_audio", detail)


def _id(record: Any) -> str:
    return str(record.get("id", "")) if isinstance(record, dict) else ""


READER = Reader(read_lhotse, _is_manifest, JSON_SUFFIXES + YAML_SUFFIXES, setting=ALLOW_COMMANDS)
