"""A corpus's rejections by reason, and what to do about each."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from corpusmill.formats.rejections import DROPPED, SKIPPED_FILE, read_rejections
from corpusmill.records import Rejection

MAX_NAMED = 5000
"""The most names in one list."""

_FAULTS_OF_AUDIO = ("corrupt_audio", "empty_audio", "silent_audio", "missing_channel")
_ANY_REMEDY = "The detail of each record says what is wrong."
_REMEDIES = {
    "alignment_mismatch": "Check that it was made for this text, and with `speech.align.model`.",
    "audio_too_long": "Cut the recording into shorter files.",
    "bad_encoding": "Save the file as UTF-8, or set the corpus's `encoding`.",
    "bad_segment": "Correct the segment's start and end.",
    "command_failed": "Run the command yourself to see why it fails.",
    "command_not_allowed": "Set `allow_commands: true` on the corpus, if you trust its commands.",
    "corrupt_alignment": "Store the cut's `token_alignment` again, with one id for each frame.",
    "corrupt_audio": "Replace the file with a good copy, or remove it.",
    "duplicate_id": "Rename or remove one of the two records.",
    "empty_audio": "Replace the recording, or remove it.",
    "empty_document": "Give the line's object some `text`, or remove the line.",
    "empty_transcript": "Write the transcript, or remove the recording.",
    "line_too_long": "Break the text into a sentence or a paragraph to a line.",
    "malformed_chat": "Mend the file. CLAN's CHECK command finds its faults.",
    "malformed_conllu": "Mend the line. A word has ten columns, and a blank line ends a sentence.",
    "malformed_line": "Mend the line, or check the corpus's `format`.",
    "malformed_textgrid": "Open the TextGrid in Praat and save it again as a text file.",
    "missing_alignment": "Give the cut a `token_alignment`, or choose another `align.method`.",
    "missing_audio": "Restore the audio file, or correct its name.",
    "missing_channel": "Check the corpus's `channel`, which counts from 0.",
    "missing_program": "Install the program, or put it on the PATH, and build again.",
    "missing_transcript": "Add a transcript, a `book`, or a `speech.transcribe.model`.",
    "no_analysis": "Nothing, if your analyzer is meant to leave such sentences out.",
    "not_in_book": "Check that it reads the corpus's `book`, or give it a transcript of its own.",
    "reported_audio": "Nothing: Common Voice's listeners reported the recording.",
    "segment_past_end": "Check that the audio file is whole, and that times are in seconds.",
    "silent_audio": "Check the recording, the segment's times and the corpus's `channel`.",
    "transcript_too_long": "Check that the audio is whole, and the text its own and no `book`.",
    "unreadable_file": "Check the file's permissions, and that its drive is plugged in.",
    "unsupported_audio": "Save the recording as a file of its own.",
    "unsupported_cut": "Give the cut as it was before the transform.",
    DROPPED: "Nothing: `corrections/decisions.tsv` says to drop it.",
    SKIPPED_FILE: "Nothing, unless the file belongs to the corpus.",
}


@dataclass(frozen=True)
class Reason:
    reason: str
    count: int
    remedy: str
    examples: list[Rejection]

    @property
    def is_skipped(self) -> bool:
        return self.reason == SKIPPED_FILE

    def place_of(self, row: Rejection) -> str:
        """A folder lists a recording by its transcript, which is not the file at fault."""
        if self.reason in _FAULTS_OF_AUDIO and not row.source.rpartition(":")[2].isdecimal():
            return f"in {Path(row.source).parent}"
        return row.source


@dataclass(frozen=True)
class AudioFigures:
    kept: int
    rejected: int
    rejections: list[Reason]


def audio_figures(rejected: Path, feats_scp: Path) -> AudioFigures:
    reasons = reasons_of(rejected)
    with feats_scp.open("rb") as lines:
        kept = sum(1 for _ in lines)
    return AudioFigures(kept, sum(reason.count for reason in faults(reasons)), reasons)


def remedy_for(reason: str) -> str:
    return _REMEDIES.get(reason, _ANY_REMEDY)


def reasons_of(rejected: Path) -> list[Reason]:
    """The reasons in a rejected.tsv, commonest first."""
    rows: dict[str, list[Rejection]] = defaultdict(list)
    for row in read_rejections(rejected):
        rows[row.reason].append(row)
    return [
        Reason(reason, len(group), remedy_for(reason), group[:MAX_NAMED])
        for reason, group in sorted(rows.items(), key=lambda pair: -len(pair[1]))
    ]


def faults(reasons: list[Reason]) -> list[Reason]:
    return [reason for reason in reasons if not reason.is_skipped]
