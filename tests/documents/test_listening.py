"""Choosing tiers by how well they fit the audio, whatever their names."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from corpusmill.errors import UserError
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import RATE, scan, write_audio
from tests.documents.writing import elan, link, praat

SPEECH = sorted((Path(__file__).parents[1] / "stored/speech").glob("*/*.opus"))
SPANISH = "el perro de mi vecina corre por la playa cuando sale luna y nadie quiere dormir"
RUSSIAN = "собака моей соседки бежит по берегу когда выходит луна и никто не хочет спать"
GLOSSES = "dog-NOM 1SG.POSS neighbour run-PRS.3SG along beach when moon rise-PST NEG want"
CHINESE = "我 邻居 的 狗 在 月亮 出来 时 沿着 海滩 奔跑 没有 人 想 睡觉"


def record(path, files=SPEECH, rate=RATE, lead_s=0):
    """The rows of the tier that says what the recording does."""
    parts = [soxr.resample(*soundfile.read(file), rate) for file in files]
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.hstack([np.zeros(lead_s * rate), *parts]), rate)
    ends_s = np.cumsum([0, *(len(part) / rate for part in parts)]).round(3).tolist()
    texts = (file.with_suffix(".txt").read_text().strip() for file in files)
    return [(*span, text) for span, text in zip(pairwise(ends_s), texts, strict=True)]


def other(rows, words=SPANISH, seed=0):
    random = np.random.default_rng(seed)
    return [
        (a, b, " ".join(random.choice(words.split(), len(text.split())))) for a, b, text in rows
    ]


def said(found):
    return sorted(" ".join(u.text.split()) for u in found.utterances)


def texts(rows):
    return sorted(text for *_, text in rows)


@pytest.mark.parametrize("save", [elan, praat])
@pytest.mark.parametrize(
    ("own", "others"),
    [
        ("Umschrift", {"Übertragung": SPANISH, "Glossen": GLOSSES}),
        ("Речь", {"По-русски": RUSSIAN}),
        ("转写", {"翻译": CHINESE}),
        ("Translation", {"Transcription": SPANISH}),
        ("notes", {"text": RUSSIAN, "words": GLOSSES}),
        ("Free translation", {}),
    ],
)
def test_the_tier_that_fits_the_audio_is_the_transcription(tmp_path, save, own, others):
    rows = record(tmp_path / "a.wav")
    tiers = {name: other(rows, words) for name, words in others.items()} | {own: rows}
    if save is elan:
        elan(tmp_path / "a.eaf", tiers)
    else:
        praat(tmp_path / "a.TextGrid", tiers, rows[-1][1])
    found = scan(tmp_path)
    assert (said(found), len(found.notes)) == (texts(rows), 1)


def test_a_transcription_may_depend_on_its_translation_and_on_linked_audio(tmp_path):
    rows = record(tmp_path / "tapes/day 1.wav", rate=8000, lead_s=2)
    tiers = {"Satz": other(rows), "Rede": [(n, text) for n, (*_, text) in enumerate(rows)]}
    elan(tmp_path / "story.eaf", tiers, link("tapes/day 1.wav", 2000), parents={"Rede": "Satz"})
    assert said(scan(tmp_path)) == texts(rows)


def test_a_translation_may_be_cut_otherwise(tmp_path):
    rows = record(tmp_path / "a.wav")
    longer = [(a[0] + 0.2, b[1] - 0.2, a[2] + b[2]) for a, b in zip(rows[::2], rows[1::2])]  # noqa: B905
    elan(tmp_path / "a.eaf", {"Rede": rows, "Spanisch": other(longer)})
    assert said(scan(tmp_path)) == texts(rows)


def test_files_of_one_sentence_are_judged_together_and_again_when_others_come(tmp_path):
    cache, every = ScanCache(tmp_path / "cache"), []
    for number, file in enumerate(SPEECH):
        every += (rows := record(tmp_path / f"c/{number}.wav", [file]))
        elan(tmp_path / f"c/{number}.eaf", {"text": other(rows, seed=number), "Rede": rows})
        if not number:
            assert (
                "does not confirm what is on 'text'" in scan(tmp_path / "c", cache=cache).notes[1]
            )
            cache.save()
    found = scan(tmp_path / "c", cache=ScanCache(tmp_path / "cache"))
    assert (said(found), len(found.notes)) == (texts(every), 1)


def test_a_file_whose_tiers_are_swapped_is_judged_by_its_own_audio(tmp_path):
    for stem, names in {"a": ("tx", "ft"), "b": ("tx", "ft"), "c": ("ft", "tx")}.items():
        rows = record(tmp_path / f"{stem}.wav", SPEECH * 3)
        elan(tmp_path / f"{stem}.eaf", dict(zip(names, (rows, other(rows)), strict=True)))
    assert said(scan(tmp_path)) == texts(rows * 3)


def test_speakers_stay_whatever_their_names_and_comments_are_pointed_out(tmp_path):
    rows = record(tmp_path / "a.wav")
    murmurs = [(a + 0.5, a + 0.9, "mhm yes") for a, *_ in rows[:4]]
    tiers = {"Ann": rows[::2], "Note": rows[1::2], "Bob": murmurs}
    elan(tmp_path / "a.eaf", tiers, participants={"Bob": "Bob"})
    found = scan(tmp_path)
    assert (said(found), len(found.notes)) == (texts(rows + murmurs), 1)
    elan(tmp_path / "a.eaf", {"Ann": rows, "Заметки": other(murmurs, RUSSIAN)})
    assert "does not confirm what is on 'Заметки'" in scan(tmp_path).notes[1]


def test_a_script_that_hides_its_sounds_is_not_given_up_for_a_tier_that_fits(tmp_path):
    rows = record(tmp_path / "a.wav")
    elan(tmp_path / "a.eaf", {"tx": other(rows, CHINESE), "mb": rows})
    found = scan(tmp_path)
    assert said(found) == texts(other(rows, CHINESE))
    assert "does not confirm what is on 'tx'" in found.notes[1]


def test_two_spellings_of_the_same_speech_are_not_guessed_between(tmp_path):
    rows = record(tmp_path / "a.wav")
    respelled = [(a, b, text.replace("c", "k")) for a, b, text in rows]
    elan(tmp_path / "a.eaf", {"Alt": rows, "Neu": respelled})
    with pytest.raises(UserError, match="may be the transcription"):
        scan(tmp_path)


@pytest.mark.parametrize("damage", ["silent", "short", "not audio"])
def test_audio_that_tells_nothing_leaves_the_choice_to_the_names(tmp_path, damage):
    rows = record(path := tmp_path / "a.wav")
    elan(tmp_path / "a.eaf", {"tx": other(rows), "ft": rows})
    if damage == "silent":
        soundfile.write(path, np.zeros(60 * RATE), RATE)
    elif damage == "short":
        write_audio(path, 0.01)
    else:
        path.write_bytes(b"nothing")
    chosen, doubt = scan(tmp_path).notes
    assert (chosen, "does not confirm" in doubt) == ("Tiers aligned: 'tx'. Not aligned: 'ft'", True)
