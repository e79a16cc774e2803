"""Planning reads again only what has changed, and gives the plan that a first run would."""

import os
import sys

import pytest

from corpusmill.config.load import validate_config
from corpusmill.corpora.planner import make_plan
from corpusmill.corpora.speech import clips, entries, scan
from corpusmill.errors import UserError
from corpusmill.workflow.planning import reads
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.planning.plan import plan_with_cache
from tests.corpora.writing import WRITERS, Said, write, write_audio, write_pair


@pytest.fixture(autouse=True)
def no_slack(monkeypatch):
    monkeypatch.setattr(reads, "DATE_SLACK_S", -1)


@pytest.fixture
def corpora(tmp_path):
    """A folder, and a table whose audio lies elsewhere, one file of it missing."""
    for stem in "abc":
        write_pair(tmp_path / "folder/ann", stem, "some words")
        write_audio(tmp_path / f"far/{stem}.wav")
    write_pair(tmp_path / "folder/bob", "e")
    (tmp_path / "folder/cy").symlink_to("../drive")
    rows = "".join(f"../far/{stem}.wav\tsome words\n" for stem in "abcd")
    write(tmp_path / "lists/all.tsv", f"path\ttext\n{rows}")
    return tmp_path


def config_of(folder, named=None, **more):
    both = {"one": {"path": "folder"}, "two": {"path": "lists/all.tsv", "format": "table"}}
    settings = {"speech": {"corpora": named or both}, "max_rejected_share": 0.9, **more}
    return validate_config(settings, folder / "my.yaml")


def current(folder, *named, **more):
    return plan_with_cache(make_plan, config_of(folder, *named, **more), folder / "state")


def retype(path):
    before = path.stat()
    path.write_text(path.read_text().replace("some", "same"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "a transcript of the same size and date": lambda root: retype(root / "folder/ann/a.txt"),
    "a table of the same size and date": lambda root: retype(root / "lists/all.tsv"),
    "a replaced recording": lambda root: write_audio(root / "far/a.wav", seed=1),
    "a missing recording that appears": lambda root: write_audio(root / "far/d.wav"),
    "a new recording": lambda root: write_pair(root / "folder/ann", "d"),
    "a namesake in another folder": lambda root: write_pair(root / "folder/bob", "a"),
    "a new speaker": lambda root: write_pair(root / "folder/di", "d"),
    "a drive that is plugged in": lambda root: write_pair(root / "drive", "f"),
    "a removed transcript": lambda root: (root / "folder/ann/a.txt").unlink(),
    "a first correction": lambda root: write(root / "results/corrections/one/a.TextGrid", "?"),
    "a first decision": lambda root: write(
        root / "results/corrections/decisions.tsv", "corpus\tid\tdecision\none\ta\tdrop\n"
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_noticed(corpora, change):
    before = current(corpora)
    assert before == current(corpora) == make_plan(config_of(corpora), ScanCache())
    CHANGES[change](corpora)
    assert before != current(corpora) == make_plan(config_of(corpora), ScanCache())


@pytest.mark.parametrize("format", WRITERS)
def test_a_reader_declares_every_file_that_it_opens_and_folder_that_it_lists(tmp_path, format):
    said = [Said(f"s-{n}", "s", "a b", write_audio(tmp_path / f"audio/s-{n}.wav")) for n in (1, 2)]
    path, seen, declared = WRITERS[format](tmp_path / "it", said), set(), set()
    events = ("open", "os.scandir", "os.listdir")
    sys.addaudithook(lambda event, given: event in events and seen.add(str(given[0])))
    seen.clear()
    current(tmp_path, {"it": {"path": str(path), "format": format}})
    read = {name for name in seen if name.startswith((f"{tmp_path}/it", f"{tmp_path}/audio"))}
    events = ()
    database = ScanCache(tmp_path / "state/scan.sqlite")._database
    for (paths,) in database.execute("SELECT paths FROM results"):
        declared |= {name.rstrip("/") for name in os.fsdecode(paths).split("\0")}
    assert len(read) >= 3 and read <= declared


def test_only_the_changed_part_is_read_and_only_changed_audio_is_opened(corpora, monkeypatch):
    monkeypatch.setattr(entries, "_ROWS_IN_A_PART", 2)
    current(corpora)
    parts, opened, check, probe = [], [], scan.check_part, clips.probe_audio
    monkeypatch.setattr(scan, "check_part", lambda *given: parts.append(given) or check(*given))
    monkeypatch.setattr(clips, "probe_audio", lambda path: opened.append(path) or probe(path))
    current(corpora)
    assert not parts
    retype(corpora / "folder/ann/a.txt")
    write_audio(corpora / "far/a.wav", seed=1)
    current(corpora)
    assert (len(parts), opened) == (2, [str(corpora / "far/a.wav")])


def test_swapped_folders_are_noticed_where_dates_are_coarse(tmp_path, monkeypatch):
    for speaker, seed in (("ann", 1), ("bob", 2)):
        write_audio(tmp_path / f"folder/{speaker}/a.wav", seed=seed)
        write(tmp_path / f"folder/{speaker}/a.txt", f"word {seed}")
    undated = {"st_mtime_ns": 0, "st_ctime_ns": 0}
    status = reads._status
    monkeypatch.setattr(
        reads,
        "_status",
        lambda p: (
            status(p) if isinstance(status(p), Exception) else os.stat_result(status(p), undated)
        ),
    )
    named = {"one": {"path": "folder"}}
    before = current(tmp_path, named)
    for old, new in (("ann", "x"), ("bob", "ann"), ("x", "bob")):
        (tmp_path / "folder" / old).rename(tmp_path / "folder" / new)
    assert before != current(tmp_path, named) == make_plan(config_of(tmp_path, named), ScanCache())


def test_a_file_that_has_just_changed_is_read_again(corpora, monkeypatch):
    monkeypatch.setattr(reads, "DATE_SLACK_S", 600)
    current(corpora)
    opened, probe = [], clips.probe_audio
    monkeypatch.setattr(clips, "probe_audio", lambda path: opened.append(path) or probe(path))
    current(corpora)
    assert len(opened) == 7


def test_damage_never_gives_a_wrong_plan(corpora):
    current(corpora)
    file = corpora / "state/scan.sqlite"
    file.write_bytes(file.read_bytes().replace(b'a.txt","speaker":"ann', b'a.txt","speaker":"amy'))
    with pytest.raises(UserError, match="Build again"):
        [make() for make in current(corpora).records.values()]
    assert [make() for make in current(corpora).records.values()]
    file.write_bytes(b"no database" * 999)
    assert current(corpora) == make_plan(config_of(corpora), ScanCache())
