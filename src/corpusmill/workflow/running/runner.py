"""Running one job: `corpusmill job SPEC --threads N`.

The stage's function gets the planner's arguments and the rule's inputs, by name, converted to its
annotated types. The rule's one output is `output`, and each of several is `NAME_out`. Those are
draft paths, which become the real ones only when the function returns. So a function must never
store the path that it writes to. It may also take `earlier`, which is what its last run wrote,
and `checkpoints`, a folder that outlasts a kill while the job and its inputs stay the same.
"""

import faulthandler
import gc
import inspect
import logging
import os
import resource
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_origin

from pydantic import validate_call
from pydantic_core import to_json

from corpusmill.errors import UserError
from corpusmill.files import atomic, files_under, read_json, remove, remove_drafts
from corpusmill.hashing import digest, file_digest
from corpusmill.runtime.allocator import keep_freed_memory
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.jobs import RECORDS_KEY, Outcome
from corpusmill.workflow.receipts.receipt import Receipt, read_receipt
from corpusmill.workflow.running.handover import ONE_THREAD
from corpusmill.workflow.running.reuse import input_digests, is_intact, reusable, take_back
from corpusmill.workflow.running.specs import Spec, read_spec

log = logging.getLogger("corpusmill")


def run_job(spec_file: Path, threads: int) -> None:
    """Run the job, and leave a receipt of its success or its failure."""
    started = time.monotonic()
    os.environ.update(ONE_THREAD)
    spec = read_spec(spec_file)
    if same := reusable(spec):
        take_back(spec, same)
        return
    last = read_receipt(spec.layout.receipt(spec.receipt.job))
    warnings = _start_log(spec.layout.log(spec.receipt.job))
    spec.receipt.save(spec.layout)
    try:
        receipt = _call_and_publish(spec, threads, last)
    except (Exception, KeyboardInterrupt) as error:
        expected = isinstance(error, UserError | OSError)
        log.info("%s", error, exc_info=not expected)  # The command line shows it in the terminal.
        if spec.is_latest():
            replace(spec.receipt, error=str(error) if expected else repr(error)).save(spec.layout)
        raise
    seconds, peak_mem_mb = round(time.monotonic() - started, 2), round(_peak_memory_bytes() / 1e6)
    usage: dict[str, Any] = {"seconds": seconds, "peak_mem_mb": peak_mem_mb}
    replace(receipt, finished=True, warnings=warnings, **usage).save(spec.layout)


def _call_and_publish(spec: Spec, threads: int, last: Receipt | None) -> Receipt:
    layout, function = spec.layout, resolve_name(spec.function)
    gc.freeze()  # The command line turned collection off, to get through the imports.
    gc.enable()
    keep_freed_memory()
    with ExitStack() as stack:
        if spec.device not in (None, "cpu"):
            from corpusmill.workflow.running.gpus import own_gpu

            stack.enter_context(own_gpu(layout.drafts))

        def draft_of(output: str) -> Path:
            if "earlier" in inspect.signature(function).parameters and is_intact(spec, last):
                stack.callback(remove, spec.aside(output))
            else:
                remove(spec.aside(output))
            return stack.enter_context(atomic(layout.output_dir / output, spec.scratch_for(output)))

        after = input_digests(spec)
        drafts = {output: draft_of(output) for output in spec.outputs.values()}
        outcome = (
            validate_call(function)(**_arguments(spec, function, drafts, threads, after))
            or Outcome()
        )
        if not spec.is_latest():
            raise UserError("A later build has replaced this job, so its result is dropped.")
        # Receipts come first, so that no kill leaves a file that would pass for the user's.
        receipt = replace(spec.receipt, after=after, **_written(drafts), **vars(outcome))
        receipt.save(layout)
    remove(layout.checkpoints(spec.receipt.job))
    return receipt


def _arguments(
    spec: Spec,
    function: Callable[..., Any],
    drafts: dict[str, Path],
    threads: int,
    after: dict[str, str],
) -> dict[str, Any]:
    """An input that was not planned is an empty list, or None where one path is expected."""
    parameters = inspect.signature(function, eval_str=True).parameters
    arguments: dict[str, Any] = {
        key: paths if get_origin(parameters[key].annotation) is list else next(iter(paths), None)
        for key, paths in spec.inputs.items()
        if key in parameters
    }
    arguments |= {key: _fetch(value, spec.layout) for key, value in spec.arguments.items()}
    for key, output in spec.outputs.items():
        arguments["output" if len(drafts) == 1 else f"{key}_out"] = drafts[output]
    if "checkpoints" in parameters:
        arguments["checkpoints"] = _checkpoints(spec, after)
    earlier = next(filter(Path.exists, map(spec.aside, drafts)), None)
    offered = {"threads": threads, "device": spec.device, "earlier": earlier}
    return arguments | {key: value for key, value in offered.items() if value and key in parameters}


def _checkpoints(spec: Spec, after: dict[str, str]) -> Path:
    """Those of a run with other settings or inputs are removed."""
    same = digest(to_json([spec.receipt.identity, spec.receipt.libraries, after]))
    folder = spec.layout.checkpoints(spec.receipt.job) / same
    if not folder.exists():
        remove(folder.parent)
    remove_drafts(folder)
    return folder


def _written(drafts: dict[str, Path]) -> dict[str, Any]:
    files, times = {}, []
    for output, draft in drafts.items():
        for file in files_under(draft, hidden=True):
            status = file.stat()
            files[output + str(file).removeprefix(str(draft))] = status.st_size, file_digest(file)
            times.append(status.st_ctime_ns)
    return {"files": files, "written_ns": (min(times, default=0), max(times, default=0))}


def _fetch(argument: Any, layout: Layout) -> Any:
    if isinstance(argument, list):
        return [_fetch(item, layout) for item in argument]
    if not isinstance(argument, dict):
        return argument
    if RECORDS_KEY not in argument:
        return {key: _fetch(value, layout) for key, value in argument.items()}
    whole, *rest = (read_json(layout.records(name)) for name in argument[RECORDS_KEY])
    for part in rest:
        (whole.update if isinstance(whole, dict) else whole.extend)(part)
    return whole


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())
        print(f"Warning: {record.getMessage()}", file=sys.stderr)


def _start_log(path: Path) -> list[str]:
    """Returns the list that gathers the job's warnings, for the end of the build."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("w", encoding="utf-8", errors="backslashreplace")
    to_file = logging.StreamHandler(file)
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    faulthandler.enable(file)
    warnings = _Warnings()
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [to_file, warnings], False
    return warnings.messages


def _peak_memory_bytes() -> int:
    if sys.platform == "linux":  # There, ru_maxrss starts at the size of the parent, Snakemake.
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
