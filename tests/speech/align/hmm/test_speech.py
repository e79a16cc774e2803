"""Faults put into the demo's speech. The right times are those found without the fault."""

import json
import logging
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest
import soundfile

from benchmarks.alignment_cases import KINDS, Said, joined
from corpusmill.records import Alternative, Choice
from corpusmill.speech.align.hmm.decoding import islands
from tests.speech.align.hmm.voices import RATE, Shard, Speech, spans
from tests.speech.export.exporting import lines_of
from tests.support import ROOT, Project

SPANISH = [
    "mañana",
    "iremos",
    "juntos",
    "al",
    "mercado",
    "para",
    "comprar",
    "fruta",
    "y",
    "pescado",
    "fresco",
] * 2


def shard_of(folder, parts):
    return Shard(folder, [Speech(" ".join(p.words), p.samples, p.spans) for p in parts])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """An aligner of one voice, and that voice's sentences with the times that it finds."""
    files = sorted((ROOT / "demo/speech/john").glob("*.opus"))
    parts = [
        Said(soundfile.read(f)[0], f.with_suffix(".txt").read_text().split(), ()) for f in files
    ]
    shard = shard_of(tmp_path_factory.mktemp("john"), parts)
    aligner = shard.train()
    found = shard.align(aligner)
    assert not any(alignment.suspect for alignment in found)
    return aligner, [replace(part, spans=spans(a)) for part, a in zip(parts, found, strict=True)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_moves_no_word_in_nine_files_of_ten(trained, tmp_path, kind):
    aligner, parts = trained
    random = np.random.default_rng(0)
    cases = [KINDS[kind](parts[n], parts[-n], random) for n in range(1, 11)]
    found = shard_of(tmp_path, cases + parts[11:]).align(aligner)[:10]
    right = 0
    for case, alignment in zip(cases, found, strict=True):
        unspoken = [word.role is not None for word in alignment.words]
        is_near = np.nanmax(np.abs(spans(alignment) - case.spans)) < 0.2
        right += is_near and unspoken == np.isnan(case.spans[:, 0]).tolist()
    assert right >= 9
    if expected := {"music": "noise", "knock": "noise", "stray-speech": "speech"}.get(kind):
        assert sum(expected in {event.kind for event in a.events} for a in found) >= 9


def test_one_sentence_is_a_corpus_and_the_user_is_warned(trained, tmp_path, caplog):
    said = trained[1][0]
    shard = shard_of(tmp_path, [said])
    with caplog.at_level(logging.WARNING):
        (alignment,) = shard.align(shard.train())
    assert np.abs(spans(alignment) - said.spans).mean() < 0.035
    assert "too little to judge" in caplog.text


def test_a_word_that_was_not_said_scores_low(trained, tmp_path):
    aligner, parts = trained
    longest = int(np.diff(parts[0].spans).argmax())
    words = [*parts[0].words[:longest], "zucchini", *parts[0].words[longest + 1 :]]
    alignment = shard_of(tmp_path, [replace(parts[0], words=words), *parts[1:6]]).align(aligner)[0]
    scores = [word.score for word in alignment.words]
    assert scores[longest] < min(0.5, np.median(scores))


@pytest.mark.parametrize("marks", ["[]", "<>", "（）", ("<<p>", ">"), ("[2", "2]")])
def test_brackets_hold_speech_where_the_audio_has_it(trained, tmp_path, marks):
    aligner, parts = trained
    cases = []
    for said in parts[:6]:
        words = [*said.words[:2], *" ".join(said.words[2:4]).join(marks).split(), *said.words[4:]]
        cases.append(replace(said, words=words).noted("door slams".join(marks), 1))
    for said, found in zip(parts[:6], shard_of(tmp_path, cases).align(aligner), strict=True):
        assert [word.said or word.word for word in found.words if not word.role] == said.words


@pytest.mark.parametrize("note", ["[ns]", "{BR}", "[1]", "<sil>", "[ж]", "(0.5)"])
def test_a_short_note_is_not_squeezed_in(trained, tmp_path, note):
    aligner, parts = trained
    cases = [said.noted(note, [0, 2, len(said.words)][n % 3]) for n, said in enumerate(parts[:12])]
    found = shard_of(tmp_path, cases).align(aligner)
    assert [[word.word for word in one.words if word.role] for one in found] == [[note]] * 12


def test_the_reading_that_was_spoken_is_chosen(trained, tmp_path):
    aligner, parts = trained
    shard = shard_of(tmp_path, [replace(p, words=["0", *p.words[2:]]) for p in parts[:8]])
    for number, transcript in enumerate(shard.transcripts):
        texts = (" ".join(parts[n].words[:2]) for n in (number + 1, number, number + 2))
        readings = tuple(Alternative(text, spelled=(("0", text),)) for text in texts)
        transcript.choices = (Choice(0, 1, readings),)
    for said, found in zip(parts[:8], shard.align(aligner), strict=True):
        assert found.words[0].spelled == (("0", " ".join(said.words[:2])),)
        assert found.words[0].word == "0" and abs(found.words[0].end_s - said.spans[1, 1]) < 0.04


def test_an_abbreviation_gets_the_time_of_its_whole_word(trained, tmp_path):
    aligner, parts = trained
    cases = []
    for said in parts:
        for number in [n for n, word in enumerate(said.words[:-1]) if len(word) > 6][:1]:
            short = said.words[number][:3].capitalize() + "."
            words = [*said.words[:number], short, *said.words[number + 1 :]]
            cases.append(replace(said, words=words))
    found = shard_of(tmp_path, cases).align(aligner)
    errors = [np.abs(spans(a) - c.spans).max() for a, c in zip(found, cases, strict=True)]
    assert len(errors) > 5 and np.mean(np.array(errors) < 0.1) > 0.75


@pytest.mark.parametrize("sentences", [2, 14], ids=["short", "long"])
@pytest.mark.parametrize("translated", [0, 1, None], ids=["above", "below", "nowhere"])
def test_a_subtitles_translation_takes_no_time(trained, tmp_path, sentences, translated):
    aligner, parts = trained
    said, cues = joined(parts[:sentences]), []
    for start in range(0, len(said.words) - 1, 8):
        own = said.words[start : start + 8]
        cues.append([own[: len(own) // 2], own[len(own) // 2 :]] if translated is None else [own])
        if translated is not None:
            cues[-1].insert(translated, SPANISH[start % 16 :][:7])
    shard = shard_of(tmp_path, [said])
    shard.transcripts[0].text = "\n".join(" ".join(line) for cue in cues for line in cue)
    shard.transcripts[0].cues = (0, *accumulate(len(a) + len(b) for a, b in cues[:-1]))
    (found,) = shard.align(aligner)
    spoken = np.array([word.role is None for word in found.words])
    heard = [word.word for word in found.words if not word.role]
    assert heard == said.words[: len(heard)] and len(heard) >= len(said.words) - 1
    assert np.abs(spans(found)[spoken] - said.spans[: len(heard)]).mean() < 0.02
    assert not any(segment.suspect for segment in found.segments or [found])


def unwritten(parts):
    return replace(joined(parts), words=[], spans=np.empty((0, 2)))


def unspoken(parts):
    words = joined(parts).words
    return Said(np.zeros(0), words, np.full((len(words), 2), np.nan))


@pytest.mark.parametrize("max_cells", [islands._MAX_CELLS, 2_000_000], ids=["at once", "split"])
def test_a_long_recording_finds_its_place(trained, tmp_path, monkeypatch, max_cells):
    monkeypatch.setattr(islands, "_MAX_CELLS", max_cells)
    aligner, parts = trained
    said = joined([unwritten(parts[:11]), *parts[11:19], unspoken(parts[19:26]), *parts[26:]])
    shard = shard_of(tmp_path, [said])
    (alignment,) = shard.align(aligner if max_cells < 10**7 else shard.train())
    errors = np.abs(spans(alignment) - said.spans).max(axis=1)
    spoken, scores = ~np.isnan(errors), np.array([word.score for word in alignment.words])
    assert np.mean(errors[spoken] <= 0.1) > 0.95 and np.mean(scores[~spoken] < 0.5) > 0.95
    talk_s = len(unwritten(parts[:11]).samples) / RATE
    assert talk_s > 30 and alignment.segments[0].start_s > talk_s - 1
    assert sum(e.end_s - e.start_s for e in alignment.events if e.kind == "speech") > talk_s / 2


def test_a_long_recording_survives_an_aligner_that_does_not_fit(trained, tone_aligner, tmp_path):
    said = joined(trained[1][:12])
    (alignment,) = shard_of(tmp_path, [said]).align(tone_aligner)
    assert np.mean(np.abs(spans(alignment) - said.spans) <= 0.1) > 0.7


def test_no_segment_of_another_recordings_transcript_passes(trained, tmp_path):
    parts = trained[1]
    shard = shard_of(tmp_path, [replace(joined(parts[:17]), words=joined(parts[17:]).words)])
    (alignment,) = shard.align(shard.train())
    assert all(segment.suspect for segment in alignment.segments)


def build(folder, parts, **align):
    corpus = {"path": str(shard_of(folder / "in", parts).corpus), "format": "folder"}
    project = Project(folder, {"speech": {"corpora": {"c": corpus}, "align": align}})
    project.build("words")
    return project.results


def test_an_interview_is_cut_at_its_turns_and_its_music_is_marked(trained, tmp_path):
    aligner, parts = trained
    turns = [
        said.noted(f"{name}:", 0) for said, name in zip(parts, ["Ann", "Bob"] * 5, strict=False)
    ]
    turns = [replace(turn, words=["\n" + turn.words[0], *turn.words[1:]]) for turn in turns]
    times = np.arange(4 * RATE) / RATE
    chord = 0.05 * sum(np.sin(2 * np.pi * pitch * times) for pitch in (262, 330, 392))
    results = build(tmp_path, [joined(turns).inserted(chord, 0)], model=str(aligner))
    lines = lines_of(results / "speech/c/words.jsonl")
    assert [line["speaker"] for line in lines] == ["Ann", "Bob"] * 5
    assert all(line["words"][0]["role"] == "label" for line in lines)
    event = lines[0]["events"][0]
    assert event["kind"] == "noise" and event["start"] < 0.2 and 3.8 < event["end"] < 4.3
    assert lines[0]["start"] > 3.7
    grid = (results / "speech/c/textgrids/u00.TextGrid").read_text()
    assert all(f'"{name}"' in grid for name in ("Ann - words", "Bob - words", "events", "noise"))


def test_a_corpus_of_shifted_transcripts_is_suspect_and_the_build_says_so(trained, tmp_path):
    parts = trained[1][:24]
    results = build(tmp_path, [replace(p, words=parts[n - 1].words) for n, p in enumerate(parts)])
    assert np.mean([line["suspect"] for line in lines_of(results / "speech/c/words.jsonl")]) >= 0.9
    (receipt,) = results.glob("provenance/receipts/check_rejections/*")
    assert "do not fit its audio" in json.loads(receipt.read_text())["warnings"][0]


def test_a_held_vowel_stays_in_its_word(trained, tmp_path):
    aligner, parts = trained
    cases = []
    for said in parts[:8]:
        peak, lags = int(np.abs(said.samples).argmax()), np.arange(RATE // 300, RATE // 70)
        vowel = said.samples[peak:]
        period = lags[np.argmax([vowel[:400] @ vowel[lag:][:400] for lag in lags])]
        held = np.resize(vowel[:period], period * (RATE // 2 // period))
        held *= np.interp(np.linspace(0, 4, len(held)), range(5), [1, 0.3, 0.3, 0.3, 1])
        later = (said.spans > peak / RATE) * len(held) / RATE
        cases.append(Said(np.insert(said.samples, peak, held), said.words, said.spans + later))
    found = shard_of(tmp_path, cases).align(aligner)
    errors = [np.abs(spans(a) - c.spans).max() for a, c in zip(found, cases, strict=True)]
    assert np.mean(np.array(errors) < 0.1) >= 0.75


def test_an_edge_that_another_voice_runs_into_is_uncertain_and_not_suspect(trained, tmp_path):
    aligner, parts = trained
    stray = parts[9].samples[int(parts[9].spans[1, 0] * RATE) :][: RATE // 4]
    cases = [said.inserted(stray, said.spans[0, 0]) for said in parts[:6]]
    found = shard_of(tmp_path, parts[:6] + cases).align(aligner)
    assert not any(alignment.suspect for alignment in found)
    doubts = [alignment.words[0].uncertainty_ms[0] for alignment in found]
    assert np.median(doubts[6:]) > 1.5 * np.median(doubts[:6])
