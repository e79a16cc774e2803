"""words.jsonl, words.ctm and the TextGrids."""

import re
from unittest.mock import ANY

import pytest
from praatio.textgrid import openTextgrid

from corpusmill.files import files_under
from corpusmill.formats.alignments import Segment, Word
from tests.speech.export.exporting import (
    FAR,
    OFF_END,
    Said,
    align,
    cut,
    export,
    lines_of,
    merge,
    sweep,
)


def tiers_of(path):
    grid = openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="error")
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}


def textgrids_of(out):
    return {str(path.relative_to(out / "textgrids")) for path in files_under(out / "textgrids")}


@pytest.fixture(scope="module")
def lines(exported):
    return {line["id"]: line for line in lines_of(exported / "words.jsonl")}


def test_times_count_from_the_start_of_the_file(said, lines):
    assert lines["right"] == {
        "split": "train",
        "origin": "given",
        "id": "right",
        "source_id": "source of right",
        "utterance": "right",
        "recording": "talk",
        "audio": str(said["right"].audio),
        "speaker": "bob b",
        "start": 1.0,
        "end": 5.0,
        "score": 0.5,
        "suspect": False,
        "measures": {"duration_s": 4.0, "score": 0.5, "pause_before_s": 0.1, "pause_after_s": 3.07}
        | {"speaking_rate": 10.0}
        | dict.fromkeys(("snr_db", "clipped_share", "bandwidth_hz", "loudness_lufs"), ANY),
        "metadata": {},
        "words": [
            {
                "word": "One,",
                "start": 1.1,
                "end": 1.4,
                "score": 0.9,
                "guessed": False,
                "phones": [],
                **dict.fromkeys(("uncertainty_ms", "start_uncertainty_ms", "end_uncertainty_ms")),
            },
            {
                "word": '"2"',
                "start": 1.5,
                "end": 1.93,
                "score": 0.25,
                "guessed": True,
                "phones": [],
                **dict.fromkeys(("uncertainty_ms", "start_uncertainty_ms", "end_uncertainty_ms")),
            },
        ],
        "events": [],
    }


def test_a_long_recording_is_listed_as_its_segments(lines):
    segments = [line for line in lines.values() if line["utterance"] == "long"]
    assert [(s["id"], s["start"], s["end"], s["suspect"]) for s in segments] == [
        (FAR, 1.2, 2.3, False),
        (OFF_END, 3.2, 5.01, True),
    ]
    assert [word["word"] for s in segments for word in s["words"]] == ["far", "off", "end"]
    assert segments[0]["words"][0]["phones"][1] == {"phone": "AA", "start": 1.7, "end": 2.0}


def test_rounding_keeps_words_inside_the_audio(tmp_path):
    words = (Word("a", 0, 0.5, 1), Word("b", 0.5, 1.0005625, 1))
    audio = sweep(tmp_path / "a.wav", 1.5008125)
    (line,) = lines_of(export(tmp_path, [Said("a", audio, "", words, 0.50025)]) / "words.jsonl")
    assert [(word["start"], word["end"]) for word in line["words"]] == [
        (0.50025, 1.00025),
        (1.00025, 1.500812),
    ]


def test_words_that_share_a_frame_each_keep_a_span(tmp_path):
    words = tuple(Word("w", 0.5 + n / 4000, 0.5 + (n + 1) / 4000, 0, True) for n in range(40))
    out = export(tmp_path, [Said("a", sweep(tmp_path / "audio/a.wav"), words=words)])
    assert len(tiers_of(out / "textgrids/a.TextGrid")["words"]) == 40
    assert {row.split()[3] for row in (out / "words.ctm").read_text().splitlines()} == {"0.000250"}


def test_ctm_has_the_same_timings_in_sclites_order(exported, lines):
    rows = [row.split() for row in (exported / "words.ctm").read_text().splitlines()]
    assert rows == sorted(rows, key=lambda row: (row[0], row[1], float(row[2])))
    assert ["talk", "2", "1.500", "0.430", '"2"', "0.2500"] in rows
    assert sorted((r[0], float(r[2]), round(float(r[2]) + float(r[3]), 6), r[4]) for r in rows) == (
        sorted(
            (line["recording"], word["start"], word["end"], word["word"])
            for line in lines.values()
            for word in line["words"]
        )
    )


def test_textgrids_mirror_the_corpus(exported):
    names = ["ann/plain one", "ann/opus", "ann/deep", "bob/it's $tereo", "talk", "long", "piped"]
    assert textgrids_of(exported) == {f"{name}.TextGrid" for name in names}
    assert tiers_of(exported / "textgrids/ann/plain one.TextGrid") == {
        "words": [(0.1, 0.4, "One,"), (0.5, 0.93, '"2"')],
        "phones": [],
    }


def test_a_textgrid_joins_a_files_speakers_and_segments(exported):
    talk = tiers_of(exported / "textgrids/talk.TextGrid")
    assert list(talk) == ["ann - words", "ann - phones", "bob b - words", "bob b - phones"]
    assert talk["bob b - words"][0] == (1.1, 1.4, "One,")
    assert tiers_of(exported / "textgrids/long.TextGrid") == {
        "words": [(1.5, 2.0, "far"), (3.5, 4.0, "off"), (4.5, 5.01, "end")],
        "phones": [(1.5, 1.7, "F"), (1.7, 2.0, "AA")],
    }


def test_overlaps_and_instants_lose_no_word(tmp_path):
    audio = sweep(tmp_path / "audio/a.wav", 4)
    instants = (Word("«", 0, 0, 0), Word("oui", 0, 0.5, 1), Word("»", 0.5, 0.5, 0))
    shard = [
        Said("a", audio),
        Said("b", audio, offset_s=0.25),
        Said("c", audio, "ann", instants, 2),
    ]
    assert tiers_of(export(tmp_path, shard) / "textgrids/a.TextGrid") == {
        "words": [(0.1, 0.4, "One,"), (0.5, 0.93, '"2"'), (2.0, 2.5, "« oui »")],
        "phones": [],
        "words 2": [(0.35, 0.65, "One,"), (0.75, 1.18, '"2"')],
        "phones 2": [],
    }


def test_files_with_like_names_stay_apart_and_inside_the_folder(tmp_path):
    (tmp_path / "audio").mkdir()
    names = [
        "audio/../far/a.wav",
        "far/a.flac",
        "far/A.aiff",
        "far/b/a.wav",
        f"far/{'n' * 250}.wav",
    ]
    shard = [Said(f"u{n}", sweep(tmp_path / name), offset_s=0.1) for n, name in enumerate(names)]
    out = export(tmp_path, shard)
    assert len({name.lower() for name in textgrids_of(out)}) == 5
    assert {"b/a.TextGrid"} == {name for name in textgrids_of(out) if "/" in name}
    assert len({line["recording"] for line in lines_of(out / "words.jsonl")}) == 5


def test_a_second_export_has_the_same_bytes(said, exported, tmp_path):
    shards = [exported / "shards" / name for name in "01"]
    before = {path: path.read_bytes() for path in files_under(shards[0] / "pieces")}
    (shards[0] / "pieces").rename(tmp_path / "old")
    cut(shards[0], list(said.values())[:5])
    assert {path: path.read_bytes() for path in before} == before

    corpus = said["left"].audio.parent
    again = merge(tmp_path / "again", [shard / "pieces" for shard in reversed(shards)], corpus)
    for path in files_under(again):
        assert path.read_bytes() == (exported / path.relative_to(again)).read_bytes(), path


def test_a_segment_keeps_its_id_while_its_words_stay(tmp_path):
    def ids(name, *texts):
        words = tuple(Word(text, 3 * n + 0.5, 3 * n + 1, 1) for n, text in enumerate(texts))
        whole = (Segment(0, 15, 0, len(words), 1, False),)
        said = Said("a", sweep(tmp_path / name / "a.wav", 15), words=words, segments=whole)
        return [line["id"] for line in lines_of(export(tmp_path / name, [said]) / "words.jsonl")]

    yes, no, yes_again = before = ids("before", "yes", "no", "yes")
    assert len(set(before)) == 3 and all(re.fullmatch(r"a\+[0-9a-f]{10}", id) for id in before)
    new, first, retyped, last = ids("after", "well", "yes", "No", "yes")
    assert (first, last) == (yes, yes_again) and {new, retyped}.isdisjoint([no, yes, yes_again])


def test_a_namesake_never_takes_the_name_of_another_file(tmp_path):
    def names(*files):
        folder = tmp_path / str(len(files))
        shard = [Said(f[0], sweep(tmp_path / "audio" / f[1]), offset_s=0.1) for f in files]
        align(folder, shard)
        out = merge(folder / "out", [cut(folder, shard)], tmp_path / "audio")
        lines = lines_of(out / "words.jsonl")
        return {line["id"]: line["recording"] for line in lines}, textgrids_of(out)

    files = [("u", "day1.wav"), ("v", "day1.flac"), ("w", "day1.aiff")]
    one, two, three = (names(*files[:n]) for n in (1, 2, 3))
    assert one == ({"u": "day1"}, {"day1.TextGrid"})
    assert "day1" not in two[0].values() and "day1.TextGrid" not in two[1]
    assert two[0].items() < three[0].items() and two[1] < three[1]
