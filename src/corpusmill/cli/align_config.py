"""The config that `corpusmill align` keeps in its folder, with every corpus aligned there."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from corpusmill.config.root import corpus_name
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.files.walk import check_corpus_path
from corpusmill.corpora.speech.split_names import split_to_learn_from
from corpusmill.errors import UserError
from corpusmill.files import read_json, rebased, write_bytes
from corpusmill.hashing import file_digest
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.jobs import RECORDS_KEY
from corpusmill.workflow.planning.plan import load_plan
from corpusmill.workflow.receipts.receipt import read_receipt

_HEADER = "# Written by `corpusmill align`, which overwrites it. Copy it to add your settings.\n"
_OTHER_FOLDER = "or choose another folder."
_CLIPS_TO_COMPARE = 10
_RULES_THAT_JUDGE_A_CORPUS = ("index_features", "check_rejections")

Settings = dict[str, Any]


def write_align_config(
    corpus: Path, folder: Path, sections: Settings, report: bool, own: Settings | None = None
) -> Path:
    """Add the corpus, with its `own` settings, to the folder's. Nothing is written if refused."""
    check_corpus_path(corpus, folder)
    config = folder / "corpusmill.yaml"
    settings = _read_own(config) if config.exists() else {}
    speech = settings.setdefault("speech", {})
    corpora = _built_corpora(speech.get("corpora", {}), folder)
    _follow_folder(corpora, speech.get("align", {}), corpus, folder)
    name = _name_for(corpus, corpora, folder)
    if others := {key: other for key, other in corpora.items() if key != name}:
        earlier = speech.get("align", {})
        _check_others(others, earlier, sections.get("align", earlier), config)
    found = {"path": str(corpus), "format": detect_format(corpus) or "folder"}
    found |= {"split": split} if (split := split_to_learn_from(corpus)) else {}
    given = corpora.get(name, {}) | (own or {}) | found
    unset = {key for key, value in (own or {}).items() if not value}
    speech["corpora"] = others | {name: {key: given[key] for key in given.keys() - unset}}
    speech |= {key: speech.get(key, {}) | given for key, given in sections.items()}
    settings |= {"output_dir": ".", "targets": ["words", "report"] if report else ["words"]}
    write_bytes(config, _as_file(settings))
    return config


def _as_file(settings: Settings) -> bytes:
    return (_HEADER + yaml.safe_dump(settings, allow_unicode=True)).encode()


def _read_own(config: Path) -> Settings:
    """A file that differs from what we would write has comments or a layout of the user's."""
    content = config.read_bytes()
    try:
        settings = yaml.safe_load(content)
    except yaml.YAMLError:
        settings = None
    if not isinstance(settings, dict) or _as_file(settings) != content:
        raise UserError(f"{config} is your own. Build it with `corpusmill build`, or move it.")
    return settings


def _built_corpora(corpora: dict[str, Settings], folder: Path) -> dict[str, Settings]:
    """A corpus that was refused, or whose results were deleted, is forgotten."""
    return {name: one for name, one in corpora.items() if (folder / "speech" / name).exists()}


def _follow_folder(
    corpora: dict[str, Settings], align: Settings, given: Path, folder: Path
) -> None:
    """Mend the paths of what has been moved or copied along with the folder."""
    before = folder
    with suppress(OSError, ValueError):
        before = Path(read_json(Layout(folder).build)["config"]["output_dir"])
    if before == folder:
        return
    for name, one in corpora.items():
        old, new = Path(one["path"]), rebased(one["path"], before, folder)
        if old != given and _has_same_audio(name, old, new, folder):
            one["path"] = str(new)
    for key, value in align.items():
        if Path(str(value)).is_absolute() and (new := rebased(value, before, folder)).exists():
            align[key] = str(new)


def _name_for(corpus: Path, corpora: dict[str, Settings], folder: Path) -> str:
    """Its folder's name, with a number if another corpus has that. A moved corpus keeps its own."""
    paths = {name: Path(one["path"]) for name, one in corpora.items()}
    if known := [name for name, path in paths.items() if path == corpus]:
        return known[0]
    wanted = corpus_name(corpus)
    names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(n for n in names if n not in paths or _has_moved(n, paths[n], corpus, folder))


def _has_moved(name: str, old: Path, new: Path, folder: Path) -> bool:
    return not old.exists() and _has_same_audio(name, old, new, folder)


def _has_same_audio(name: str, old: Path, new: Path, folder: Path) -> bool:
    """Whether some of the audio that the last build read at the old path is at the new one."""
    with suppress(OSError, ValueError, StopIteration):
        jobs = load_plan(folder).jobs
        first = next(job for job in jobs if job.name.startswith(f"extract_features/{name}/"))
        clips = read_json(Layout(folder).records(first.arguments["clips"][RECORDS_KEY][0]))
        for clip in clips[:_CLIPS_TO_COMPARE]:
            moved = rebased(clip["path"], old, new)
            if moved.is_file() and file_digest(moved) == clip["digest"]:
                return True
    return False


def _check_others(
    others: dict[str, Settings], before: Settings, now: Settings, config: Path
) -> None:
    """One folder has one aligner, so its other corpora are aligned again along with the new one."""
    folder, names = config.parent, ", ".join(others)
    for name, other in others.items():
        if not Path(other["path"]).exists():
            raise UserError(
                f"{folder} also holds the results of {other['path']}, which is not there now. "
                f"Bring it back, move {folder / 'speech' / name} away, {_OTHER_FOLDER}"
            )
        checks = (Layout(folder).receipt(f"{rule}/{name}") for rule in _RULES_THAT_JUDGE_A_CORPUS)
        if any(receipt and receipt.error for receipt in map(read_receipt, checks)):
            raise UserError(
                f"{folder} also holds {name}, which had too many rejections. Mend and align that "
                f"first, move {folder / 'speech' / name} away, {_OTHER_FOLDER}"
            )
    own_aligner = str(folder / "speech" / "aligner")
    if now.get("model") == own_aligner:
        return
    earlier = before | ({"model": None} if before.get("model") == own_aligner else {})
    if changed := [key for key, value in now.items() if value != earlier.get(key)]:
        raise UserError(
            f"{folder} also holds {names}, aligned with another --{changed[0]}. "
            f"Give the same one ({earlier.get(changed[0]) or 'none'}), {_OTHER_FOLDER}"
        )
