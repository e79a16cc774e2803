"""From a supervision of Lhotse's, with its cut or recording, to an entry."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from corpusmill.corpora.files.paths import Finder
from corpusmill.corpora.readers.metadata import metadata_of
from corpusmill.corpora.speech.entries import Entry, seconds
from corpusmill.formats.rejections import RecordError
from corpusmill.records import GivenAlignment, Metadata, Rejection

Json = dict[str, Any]
_TRANSFORMS_THAT_KEEP_TIME = {"Resample", "Volume", "LoudnessNormalization"}
_ROUNDING_S = 0.001
_MIN_SPEED, _MAX_SPEED = 0.1, 10


def is_copy(a: Entry, b: Entry) -> bool:
    apart_s = max(abs(a.offset_s - b.offset_s), abs((a.duration_s or 0) - (b.duration_s or 0)))
    same_audio = (a.audio, a.channel, a.speed) == (b.audio, b.channel, b.speed)
    return same_audio and a.text == b.text and apart_s < _ROUNDING_S


def unsupervised(kind: str, where: str, own: Json, cut: Json, finder: Finder) -> Entry | Rejection:
    """All of a cut or a recording, which a model may transcribe."""
    fault = "missing_transcript", f"the {kind} has no supervisions"
    entry = checked_entry(where, {**own, "start": 0, "custom": None}, cut, finder)
    return (
        replace(entry, fault=fault)
        if isinstance(entry, Entry)
        else Rejection(id_of(own), where, *fault)
    )


def checked_entry(where: str, supervision: Any, cut: Json, finder: Finder) -> Entry | Rejection:
    try:
        return _entry(where, supervision, cut, finder)
    except RecordError as error:
        return error.rejection(id_of(supervision), where)
    except KeyError as error:
        return Rejection(id_of(supervision), where, "malformed_line", f"the key {error} is missing")
    except (TypeError, AttributeError, IndexError, ValueError, OverflowError) as error:
        detail = f"a value is not of the type that Lhotse writes: {error}"
        return Rejection(id_of(supervision), where, "malformed_line", detail)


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
        entry.speaker = entry.speaker or id_of(recording)
    else:
        detail = f"its audio is of type `{source['type']}`; save the recording as a file"
        raise RecordError("unsupported_audio", detail)


def id_of(record: Any) -> str:
    return str(record.get("id", "")) if isinstance(record, dict) else ""
