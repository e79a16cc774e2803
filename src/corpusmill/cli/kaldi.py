"""The commands that stand in for Kaldi's programs, with their options and exit statuses."""

import gc
import logging
import os
import shlex
import signal
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from textwrap import dedent

from corpusmill.errors import UserError
from corpusmill.formats.kaldi import options
from corpusmill.formats.kaldi.options import Option
from corpusmill.runtime.allocator import keep_freed_memory

_USAGE_STATUS, _ERROR_STATUS = 1, 255
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # Imports make many objects, and free none.
_HTK_IN = Option(False, "The features are HTK files, listed in an scp: as `key path`.")

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Command:
    function: str
    """As `module:name`, so that only the one that runs is imported."""
    takes: Callable[[int], bool]
    """Whether it takes this many positional arguments."""
    options: Mapping[str, Option]
    usage: str

    @property
    def summary(self) -> str:
        return self.usage.strip().partition("\n")[0]


COMMANDS = {
    "relabel-egs": Command(
        "corpusmill.formats.kaldi.commands:relabel_egs",
        lambda count: count >= 3 and count % 2 == 1,
        {},
        """
        Give nnet2 examples the pdf ids of a new alignment, as nnet-relabel-egs does.

        Usage: corpusmill relabel-egs [OPTIONS] ALI EGS_IN... EGS_OUT...

        Examples:
          corpusmill relabel-egs scp:ali.scp ark:egs.ark ark:relabelled.ark
          corpusmill relabel-egs 'ark:gunzip -c pdfs.gz |' ark:1.ark ark:2.ark ark:1.new ark:2.new
        """,
    ),
    "get-egs": Command(
        "corpusmill.formats.kaldi.commands:get_egs",
        lambda count: count == 3,
        {
            "left-context": Option(0, "Frames stored before the first labelled frame."),
            "right-context": Option(0, "Frames stored after the last."),
            "num-frames": Option(1, "Labelled frames in an example.", minimum=1),
            "const-feat-dim": Option(0, "Final columns to average into the speaker vector."),
            "htk-in": _HTK_IN,
            "num-threads": Option(2, "Threads that compress. They change no byte.", minimum=1),
        },
        """
        Cut features and posteriors into nnet2 examples, as nnet-get-egs does.

        Usage: corpusmill get-egs [OPTIONS] FEATS POSTERIORS EGS_OUT

        Examples:
          corpusmill get-egs --left-context=5 --right-context=5 scp:feats.scp ark:post.ark ark:egs
          corpusmill get-egs --num-frames=8 scp:feats.scp 'ark:gunzip -c post.gz |' ark:-
        """,
    ),
    "splice-feats": Command(
        "corpusmill.speech.splice.command:splice_feats",
        lambda count: count == 2,
        {
            "left-context": Option(4, "Frames joined before each frame."),
            "right-context": Option(4, "Frames joined after it."),
            "model-dim": Option(0, "The spliced width. It overrides the two contexts."),
            "stride": Option(1, "The step from each neighbour to the next.", minimum=1),
            "htk-in": _HTK_IN,
        },
        """
        Join each frame with its neighbours, as Kaldi's splice-feats does.

        Usage: corpusmill splice-feats [OPTIONS] FEATS_IN FEATS_OUT

        Examples:
          corpusmill splice-feats --left-context=5 --right-context=5 scp:feats.scp ark:spliced.ark
          corpusmill splice-feats --htk-in --model-dim=429 scp:htk.scp ark,scp:out.ark,out.scp
        """,
    ),
}


def run(name: str, words: list[str]) -> int:
    """Run a command, and return its exit status."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(f"%(levelname)s ({name}) %(message)s"))
    logging.addLevelName(logging.INFO, "LOG")
    logging.addLevelName(logging.DEBUG, "VLOG")
    log.handlers, log.propagate = [handler], False
    # Leaving by an exception removes the drafts of the outputs.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return _run(name, ["--help"] if words == ["-h"] else words)
    except (UserError, OSError, MemoryError) as error:
        log.error("%s", str(error) or "Out of memory.")
        return _ERROR_STATUS
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _run(name: str, words: list[str]) -> int:
    command = COMMANDS[name]
    values, arguments = options.parse(command.options, words)
    usage = f"{dedent(command.usage).strip()}\n\nOptions:\n{options.describe(command.options)}"
    if values.pop("help"):
        print(usage)
        return 0
    if values.pop("print_args"):
        print(shlex.join(["corpusmill", name, *words]), file=sys.stderr)
    if not command.takes(len(arguments)):
        print(usage, file=sys.stderr)
        return _USAGE_STATUS
    log.setLevel(logging.DEBUG if values.pop("verbose") > 0 else logging.INFO)
    del values["config"]
    keep_freed_memory()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle threads would spin on the other core.
    status = int(resolve_name(command.function)(*arguments, **values))
    gc.freeze()  # Spares a last collection at exit.
    return status
