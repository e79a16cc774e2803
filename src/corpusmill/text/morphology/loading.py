"""Finding an analyzer: a saved one by its folder, or a user's own by its import path."""

import importlib
import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.text.morphology.analyzer import Analyzer
from corpusmill.text.morphology.header import check_saved


def load_analyzer(folder: str | Path) -> Analyzer:
    """The analyzer that a build learned and saved as `text/analyzer`."""
    # Imported late, because planning imports this module and must start quickly.
    from corpusmill.text.morphology.learned import LearnedAnalyzer

    check_saved(Path(folder))
    return LearnedAnalyzer.load(Path(folder))


def open_analyzer(saved: Path | None, import_path: Path | None) -> Analyzer | None:
    """Whichever is given. `import_path` is `folder/module:name`, as the config resolves it."""
    if import_path:
        return _import_analyzer(import_path)
    return load_analyzer(saved) if saved else None


def source_files(import_path: Path) -> list[Path]:
    """The source of an analyzer's module, or of its whole package, found without running it."""
    top = import_path.name.partition(":")[0].partition(".")[0]
    spec = PathFinder.find_spec(top, [str(import_path.parent)]) or importlib.util.find_spec(top)
    if spec is None:
        raise UserError(
            f"text.analyzer.import_path: there is no module {top!r} in {import_path.parent}, "
            "and none is installed."
        )
    if folders := spec.submodule_search_locations:
        return sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    return [Path(spec.origin)] if spec.origin and spec.has_location else []


def _import_analyzer(import_path: Path) -> Analyzer:
    module_name, _, name = import_path.name.partition(":")
    sys.path.insert(0, str(import_path.parent))
    # Inputs are never written to, and cached bytecode can hide an edit made within a second.
    sys.dont_write_bytecode = True
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        raise UserError(f"Cannot import the analyzer {import_path.name}: {error}.") from error
    found = getattr(module, name, None)
    if not (isinstance(found, type) and issubclass(found, Analyzer)):
        raise UserError(
            f"text.analyzer.import_path: {module.__file__} has no subclass of "
            f"corpusmill.morphology.Analyzer named {name!r}."
        )
    return found()
