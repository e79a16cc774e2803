"""Running one job: `corpusmill job SPEC --log LOG [--PARAMETER VALUE...]...`.

The stage's function gets the spec's arguments and the flags, converted to its annotated types.
A parameter named `output` or ending in `_out` is given a draft path, which becomes the real one
only when the function returns. So a function must never store its own output's path.
"""

import gc
import importlib
import inspect
import logging
import os
import resource
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, get_origin

from pydantic import TypeAdapter, validate_call

from corpusmill.allocator import keep_freed_memory
from corpusmill.errors import UserError
from corpusmill.files import atomic, files_under, read_json
from corpusmill.workflow.jobs import RECORDS_KEY, Spec, is_issued
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts import Receipt

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

log = logging.getLogger("corpusmill")


def run_job(spec_file: Path, flags: Sequence[str]) -> None:
    """Run the job, and leave a receipt of its success or its failure."""
    started = time.monotonic()
    # Libraries split sums by thread count, which would change the last bit of results.
    # Stages use their `threads` on fixed blocks instead.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    spec = TypeAdapter(Spec).validate_json(spec_file.read_bytes())
    layout = Layout(spec.output_dir)
    options = _parse_flags(flags)
    _log_to(Path(options.pop("log")[0]))

    outputs = {key: Path(paths[0]) for key, paths in options.items() if _is_output(key)}
    relative = [str(path.relative_to(spec.output_dir)) for path in outputs.values()]
    config_file = read_json(layout.build)["config_file"]
    receipt = Receipt(spec.name, spec.stage.target, relative, config_file, [*spec.after], spec.take)
    receipt.save(layout)
    try:
        _call(spec, options, outputs)
    except (Exception, KeyboardInterrupt) as error:
        expected = isinstance(error, UserError | OSError)
        log.info("%s", error, exc_info=not expected)  # The command line shows it in the terminal.
        if is_issued(spec):
            replace(receipt, error=str(error) if expected else repr(error)).save(layout)
        raise
    written = [file for path in outputs.values() for file in files_under(path)]
    replace(
        receipt,
        digest=spec.digest,
        sizes={str(file.relative_to(spec.output_dir)): file.stat().st_size for file in written},
        seconds=round(time.monotonic() - started, 2),
        peak_mem_mb=round(_peak_memory_bytes() / 1e6),
    ).save(layout)


def _call(spec: Spec, options: dict[str, list[str]], outputs: dict[str, Path]) -> None:
    layout = Layout(spec.output_dir)
    module, _, name = spec.stage.function.partition(":")
    function = getattr(importlib.import_module(module), name)
    gc.freeze()  # The command line turned collection off, to get through the imports.
    gc.enable()
    keep_freed_memory()
    arguments = _fit(options, function)
    arguments |= {key: _fetch(value, layout) for key, value in spec.arguments.items()}
    with ExitStack() as stack:
        if arguments.get("device", "cpu") != "cpu":
            from corpusmill.workflow.gpus import own_gpu

            stack.enter_context(own_gpu(layout.scratch))
        for key, path in outputs.items():
            arguments[key] = stack.enter_context(atomic(path, _scratch_for(path, layout)))
        validate_call(function)(**arguments)
        if not is_issued(spec):  # A job, on a cluster above all, can outlive the build.
            raise UserError("A later build has replaced this job, so its result is dropped.")


def _parse_flags(flags: Sequence[str]) -> dict[str, list[str]]:
    """The values of each flag, by parameter. Paths are absolute, so none looks like a flag."""
    options: dict[str, list[str]] = {}
    for word in flags:
        if word.startswith("--"):
            values = options[word[2:].replace("-", "_")] = []
        else:
            values.append(word)
    return options


def _fit(options: dict[str, list[str]], function: Callable[..., None]) -> dict[str, Any]:
    """Lists for the parameters that take them. An input that was not planned is empty, or None."""
    parameters = inspect.signature(function, eval_str=True).parameters
    return {
        key: values if get_origin(parameters[key].annotation) is list else next(iter(values), None)
        for key, values in options.items()
    }


def _scratch_for(output: Path, layout: Layout) -> Path | None:
    """A folder of outputs may be a link to another disk, which no file can be renamed to."""
    on_same_disk = output.parent.stat().st_dev == layout.output_dir.stat().st_dev
    return layout.scratch if on_same_disk else None


def _is_output(parameter: str) -> bool:
    return parameter == "output" or parameter.endswith("_out")


def _fetch(argument: Any, layout: Layout) -> Any:
    if isinstance(argument, dict) and RECORDS_KEY in argument:
        return read_json(layout.records(argument[RECORDS_KEY]))
    return argument


def _log_to(path: Path) -> None:
    """Send everything to the job's log, and warnings to the terminal as well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    to_file = logging.FileHandler(path, "w", encoding="utf-8")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal = logging.StreamHandler()
    to_terminal.setLevel(logging.WARNING)
    to_terminal.setFormatter(logging.Formatter("Warning: %(message)s"))
    log.setLevel(logging.INFO)
    log.handlers = [to_file, to_terminal]
    log.propagate = False


def _peak_memory_bytes() -> int:
    if sys.platform == "linux":  # There, ru_maxrss starts at the size of the parent, Snakemake.
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
