"""Keeping a plan under `.snakemake/` for as long as nothing that planning looked at has changed.

It is one ZIP file: the jobs, the state of each file and folder, and the records, which are read
only when a build needs them. Losing it costs only time.
"""

import atexit
import gc
import os
import sys
import sysconfig
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import TypeAdapter
from pydantic_core import to_json

import corpusmill
from corpusmill.config.root import Config
from corpusmill.corpora.cache import WORKERS, ScanCache
from corpusmill.corpora.corrections.gather import Corrections
from corpusmill.corpora.speech.splits import Carving
from corpusmill.errors import UserError
from corpusmill.files import DATE_SLACK_S, atomic, remove_drafts
from corpusmill.hashing import digest
from corpusmill.parallel import ordered_map, processes
from corpusmill.workflow.planning.jobs import Job
from corpusmill.workflow.planning.plan import Plan, make_plan
from corpusmill.workflow.planning.watch import Looks, Watch, Way, watching

_RECORDS = "records/"
_BATCHES_WORTH_PROCESSES = 6
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_VARIABLES_THAT_LEAD_TO_FILES = ("HOME", "HF_", "XDG_CACHE_HOME")


@dataclass(frozen=True)
class _Kept:
    jobs: list[Job]
    notes: list[str]
    carving: Carving | None
    corrections: Corrections


def current_plan(config: Config, folder: Path) -> Plan:
    """The plan that is kept in `folder` if it still holds, or else a new one."""
    file, key = folder / "plan.zip", _key(config)
    gc.disable()  # A scan makes millions of objects and no cycles, so collecting is in vain.
    try:
        return _load(file, key, config) or _make_and_keep(file, key, config)
    finally:
        _collect_seldom()


def _collect_seldom() -> None:
    """Or collections, and the exit, would walk through the plan and Snakemake's many jobs."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    atexit.register(gc.freeze)


def _key(config: Config) -> bytes:
    """What a plan depends on beside the files that it read: the config, and the software."""
    code = [*Path(corpusmill.__file__).parent.rglob("*.py"), Path(sysconfig.get_path("purelib"))]
    changed = sorted(path.stat().st_ctime_ns for path in code)
    places = sorted(i for i in os.environ.items() if i[0].startswith(_VARIABLES_THAT_LEAD_TO_FILES))
    return digest(ascii([config, sys.version, changed, places]).encode()).encode()


def _load(file: Path, key: bytes, config: Config) -> Plan | None:
    with suppress(Exception):  # Damage shows in many ways, and a new plan is always right.
        archive = ZipFile(file)
        if archive.read("key") == key and _is_unchanged(archive):
            kept = TypeAdapter(_Kept).validate_json(archive.read("plan.json"))
            return Plan(config, records=_Records(archive, file.absolute()), **vars(kept))
    return None


def _is_unchanged(archive: ZipFile) -> bool:
    batches = TypeAdapter(list[Way]).validate_json(archive.read("ways"))
    looks = (
        Looks(way, archive.read(f"paths/{number}"), archive.read(f"states/{number}"))
        for number, way in enumerate(batches)
    )
    workers = WORKERS if len(batches) > _BATCHES_WORTH_PROCESSES else 1
    return all(ordered_map(Looks.still_hold, looks, workers, processes))


def _make_and_keep(file: Path, key: bytes, config: Config) -> Plan:
    started, cache = time.time(), ScanCache(file.with_name("scan.json"))
    with watching() as watch:
        plan = make_plan(config, cache)
    cache.save()  # Unwatched, or it would count as a file that has just changed.
    # A file that has just changed could change again and keep its dates. A failed read may pass.
    if watch.newest_s < started - DATE_SLACK_S and not cache.has_failed:
        with suppress(OSError, ValueError):  # A full disk, or a name that JSON cannot hold.
            _save(file, key, plan, watch)
    return plan


def _save(file: Path, key: bytes, plan: Plan, watch: Watch) -> None:
    remove_drafts(file.parent)
    kept = _Kept(plan.jobs, plan.notes, plan.carving, plan.corrections)
    with atomic(file) as draft, ZipFile(draft, "w") as archive:
        archive.writestr("key", key)
        archive.writestr("plan.json", to_json(kept))
        ways = []
        for number, looks in enumerate(watch.looks()):
            ways.append(looks.way)
            archive.writestr(f"paths/{number}", looks.paths)
            archive.writestr(f"states/{number}", looks.states)
        archive.writestr("ways", to_json(ways))
        for name, content in plan.records.items():
            archive.writestr(_RECORDS + name, content)


class _Records(Mapping[str, bytes]):
    """The archive stays open, so they outlast another run's replacing it."""

    def __init__(self, archive: ZipFile, file: Path) -> None:
        self._archive, self._file = archive, file
        names = (name for name in archive.namelist() if name.startswith(_RECORDS))
        self._names = dict.fromkeys(name.removeprefix(_RECORDS) for name in names)

    def __getitem__(self, name: str) -> bytes:
        try:
            return self._archive.read(_RECORDS + name)
        except BadZipFile as error:
            self._file.unlink(missing_ok=True)
            raise UserError(f"{self._file} was damaged, and is deleted. Build again.") from error

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
