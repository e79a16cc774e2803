import csv
import io

import pytest

from corpusmill.corpora.detect import detect_format
from corpusmill.errors import UserError
from tests.corpora.writing import reasons, scan, texts, write, write_audio, write_json_lines

TEXTS = {"a": '"Hi," he said; twice', "b": "two\nlines, here", "c": "café | 5"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    for stem in "abc":
        write_audio(folder / "wavs" / f"{stem}.wav", 3)
    return folder


def scan_table(folder, content, format="table", saved_as="utf-8", **settings):
    return scan(write(folder / "table.csv", content, saved_as), format, **settings)


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_table_as_a_spreadsheet_saves_it(folder, delimiter, line_end, quoting):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([["My recordings", "", ""], [], [" File Name", "TEXT ", ""]])
    for stem, text in TEXTS.items():
        writer.writerows([[f"wavs\\{stem}.wav", text, ""], ["", "", ""]])
    found = scan_table(folder, file.getvalue().replace("\n", line_end), saved_as="utf-8-sig")
    assert texts(found) == {stem: text.replace("\n", " ") for stem, text in TEXTS.items()}
    assert found.rejections == []


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_stray_quotation_mark_swallows_no_rows(folder, delimiter):
    content = 'path,text\na.wav,"It opens\nb.wav,goes on\nc.wav,and ends"\n'
    found = scan_table(folder, content.replace(",", delimiter))
    assert texts(found) == {"a": '"It opens', "b": "goes on", "c": 'and ends"'}


def test_common_voice_quotation_marks_are_text(folder):
    content = 'client_id\tpath\tsentence\nx\ta.wav\t"Quoted."\nx\tb.wav\t"Open\n'
    resaved = 'x\tc.wav\t"""Hi,"" I said"\n'
    found = scan_table(folder, content + resaved, "commonvoice")
    assert texts(found) == {"a": '"Quoted."', "b": '"Open', "c": '"Hi," I said'}


@pytest.mark.parametrize("rest", ["", "\t2\t0"])
def test_a_line_break_in_a_resaved_common_voice_sentence(folder, rest):
    header = "client_id\tpath\tsentence" + "\tup_votes\tdown_votes" * bool(rest)
    rows = [header, f'x\ta.wav\t"two\nlines"{rest}', 'x\tb.wav\t"Open', f'x\tc.wav\tshut"{rest}']
    found = scan_table(folder, "\r\n".join(rows), "commonvoice")
    assert texts(found) == {"a": "two lines", "b": '"Open', "c": 'shut"'}
    assert found.rejections == []


def test_accents_in_a_path_may_be_composed_or_not(tmp_path):
    audio = write_audio(tmp_path / "Zoe\u0308/cafe\u0301.wav")
    (utterance,) = scan_table(tmp_path, "path,text\nZoë/café.wav,words").utterances
    assert utterance.clip.path == str(audio)


def test_ljspeech_gives_the_spoken_form(folder):
    found = scan_table(folder, 'a|"In 1813"|"In eighteen thirteen"|\nb|text, path|\nc\n')
    assert texts(found) == {"a": '"In eighteen thirteen"', "b": "text, path"}
    assert reasons(found) == [("c", "malformed_line")]


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_speaker_in_ljspeechs_third_cell_is_never_the_text(folder, quote):
    rows = [("a", "No.", "amina"), ("b", "The mill stands by the river.", "jonas")]
    content = "\n".join("|".join(f"{quote}{cell}{quote}" for cell in row) for row in rows)
    assert [(u.id, u.text, u.speaker) for u in scan_table(folder, content).utterances] == rows


def test_an_omitted_extension_may_be_in_capitals(tmp_path):
    audio = write_audio(tmp_path / "wavs/a.WAV")
    (utterance,) = scan_table(tmp_path, "a|words").utterances
    assert audio.samefile(utterance.clip.path)


def test_a_workbook_is_named_as_one(tmp_path):
    with pytest.raises(UserError, match=r"list\.xlsx is not a CSV or TSV file\. Save it as CSV"):
        scan(write(tmp_path / "list.xlsx", b"PK\3\4\24\0"), "table")


def test_hugging_face_splits(tmp_path):
    write_audio(tmp_path / "train/a.wav")
    write_audio(tmp_path / "test/b.wav")
    write(tmp_path / "train/metadata.csv", "file_name,transcription\na.wav,one\n")
    write_json_lines(tmp_path / "test/metadata.jsonl", [{"file_name": "b.wav", "text": "two"}])
    assert texts(scan(tmp_path, "table")) == {"a": "one", "b": "two"}

    write_audio(tmp_path / "data/dev/a.wav")
    write(tmp_path / "data/dev/metadata.csv", "file_name,transcription\na.wav,three\n")
    found = {u.source_id: u.text for u in scan(tmp_path, "table").utterances}
    assert found == {"train/a": "one", "b": "two", "data/dev/a": "three"}


@pytest.mark.parametrize(
    "content",
    [
        "audio,text,start,end\na.wav,words,0.5,1.75",
        "audio;text;Start (s);Duration (s)\na.wav;words;0,5;1,25",
        "audio,text,start_ms,end_ms\na.wav,words,500,1750",
        "audio,text,begin,end\na.wav,words,0:00:00.5,00:01.750",
    ],
)
def test_times(folder, content):
    (utterance,) = scan_table(folder, content).utterances
    assert (utterance.clip.offset_s, utterance.clip.duration_s) == (0.5, 1.25)


def test_bad_rows_are_rejected_by_line(folder):
    rows = [
        "id,audio,start,text",
        "../up,a.wav,0,kept",
        "../up,b.wav,0,again",
        "comma,b.wav,0,one, two",
        "short,b.wav",
        'vague,b.wav,"1,250",words',
        "gone,d.wav,0,words",
        "latin,c.wav,0,café",
    ]
    found = scan_table(folder, "\n".join(rows), saved_as="cp1252")
    (kept,) = found.utterances
    assert kept.source_id == "../up" and kept.id.startswith("up-")
    assert [(r.source[-1], r.reason) for r in found.rejections] == [
        ("3", "duplicate_id"),
        ("4", "malformed_line"),
        ("5", "malformed_line"),
        ("6", "malformed_line"),
        ("7", "missing_audio"),
        ("8", "bad_encoding"),
    ]


def test_unusual_columns_are_named_in_the_config(folder):
    content = "Datei,Gesagt\na.wav,hallo\n"
    with pytest.raises(UserError, match=r"Datei,Gesagt.*`columns"):
        scan_table(folder, content)
    columns = {"audio": "Datei", "text": "gesagt"}
    assert texts(scan_table(folder, content, columns=columns)) == {"a": "hallo"}
    with pytest.raises(UserError, match="no column 'Wer'"):
        scan_table(folder, content, columns=columns | {"speaker": "Wer"})


def test_utf16_without_its_mark_needs_the_encoding_setting(folder):
    content = "path\ttext\r\na.wav\tcafé\r\n"
    with pytest.raises(UserError, match=r"table\.csv is not UTF-8.*`encoding`"):
        scan_table(folder, content, saved_as="utf-16-le")
    assert texts(scan_table(folder, content, saved_as="utf-16")) == {"a": "café"}
    assert texts(scan_table(folder, content, saved_as="utf-16", encoding="UTF16")) == {"a": "café"}


def test_common_voice_spontaneous_speech(tmp_path):
    release = tmp_path / "sps-corpus-1.0-2025-09-05-xx"
    columns = "client_id audio_id audio_file duration_ms prompt_id prompt transcription votes split"
    said = {1: '"Well" I [disfluency] said', 2: "", 3: "reported", 4: '"open quote'}
    rows = [f"ann\t{n}\tss-{n}.wav\t1000\t7\tWhy?\t{text}\t1\ttrain" for n, text in said.items()]
    write(release / "ss-corpus-xx.tsv", "\n".join([columns.replace(" ", "\t"), *rows]))
    reports = "client_id\taudio_id\taudio_file\treason\tcomment\nbob\t3\tss-3.wav\tother\t\n"
    write(release / "ss-reported-audios-xx.tsv", reports)
    for number in said:
        write_audio(release / f"audios/ss-{number}.wav")
    for path in (tmp_path, release, release / "ss-corpus-xx.tsv"):
        assert detect_format(path) == "commonvoice"
        found = scan(path, "commonvoice")
        assert texts(found) == {"ss-1": said[1], "ss-4": said[4]}
        assert {(u.speaker, u.clip.duration_s) for u in found.utterances} == {("ann", None)}
        assert reasons(found) == [("ss-2", "empty_transcript"), ("ss-3", "reported_audio")]
    write(release / "ss-reported-audios-xx.tsv", reports.replace("\t", ";"))
    assert texts(scan(release, "commonvoice")) == texts(found)


SPLIT_ROWS = "path,text,Split\na.wav,one,train\nb.wav,two,Validation\nc.wav,three,{}\n"


def splits(found):
    return [utterance.split for utterance in found.utterances]


def test_a_split_column_counts_whether_or_not_it_is_named(folder):
    for settings in ({}, {"columns": {"split": "split"}}):
        found = scan_table(folder, SPLIT_ROWS.format("test"), **settings)
        assert splits(found) == ["train", "dev", "test"]
    assert splits(scan_table(folder, SPLIT_ROWS.format("fold 3"))) == ["train", "dev"]
    assert len(scan_table(folder, SPLIT_ROWS.format("fold 3"), split="train").utterances) == 3


def test_an_unknown_split_is_not_trained_on_and_an_empty_one_is(folder):
    unknown = scan_table(folder, SPLIT_ROWS.format("holdout"), columns={"split": "split"})
    assert splits(unknown) == ["train", "dev"]
    assert "the split is 'holdout'" in unknown.rejections[0].detail
    empty = scan_table(folder, SPLIT_ROWS.format(""), columns={"split": "split"})
    assert splits(empty) == ["train", "dev", "train"]


def test_a_nemo_key_gives_the_split(folder):
    lines = [{"audio_filepath": "a.wav", "text": "one", "set": "test"}]
    found = scan(write_json_lines(folder / "sets.jsonl", lines), "nemo", columns={"split": "set"})
    assert splits(found) == ["test"]


def test_pipers_speakers_need_not_repeat(folder):
    found = scan_table(folder, "a| amina |the mill stands\nb|p225|by the river")
    assert [(u.speaker, u.text[:3]) for u in found.utterances] == [
        ("amina", "the"),
        ("p225", "by "),
    ]


@pytest.mark.parametrize(
    ("rows", "are_speakers"),
    [
        ("a|0|the mill stands\nb|1|by the river", True),
        ("a|van Dyk|the old mill stands\nb|7|by the river", True),
        ("a|1984|nineteen eighty four\nb|Room 101|Room one oh one", False),
        ("a|Mr. X|Mister X\nb|$5.50|five dollars fifty cents", False),
    ],
)
def test_a_short_second_cell_is_a_speaker_unless_it_is_spelled_out(folder, rows, are_speakers):
    found = scan_table(folder, rows).utterances
    assert [u.text for u in found] == [row.split("|")[2] for row in rows.splitlines()]
    cells = {row.split("|")[1].replace(" ", "_") for row in rows.splitlines()}
    assert cells & {u.speaker.replace(" ", "_") for u in found} == (
        cells if are_speakers else set()
    )
