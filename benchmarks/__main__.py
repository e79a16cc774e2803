"""python -m benchmarks [AREA ...] [--quick]"""

import argparse
import importlib
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.support import DATA, RUN, figure, measure

AREAS = (
    "alignment",
    "books",
    "brackets",
    "corpora",
    "costs",
    "documents",
    "datasets",
    "kaldi",
    "measures",
    "mlm",
    "morphology",
    "notations",
    "numbers",
    "recogniser",
    "recognition",
    "review",
    "scale",
    "tokenizers",
    "web_text",
)

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("areas", nargs="*", metavar="AREA", help=f"of {', '.join(AREAS)}; default: all")
parser.add_argument("--quick", action="store_true", help="small sizes, to see that it runs")
options = parser.parse_args()
if unknown := set(options.areas) - set(AREAS):
    parser.error(f"unknown area: {', '.join(sorted(unknown))}")
if not DATA.is_dir():
    parser.error(f"no corpora at {DATA}; set CORPUSMILL_SHARED")
if not options.quick:  # So that no figure includes the compiling of kernels.
    with tempfile.TemporaryDirectory(prefix="corpusmill-demo-") as work:
        measure(*RUN, "corpusmill", "demo", "demo", cwd=work)
failed = []
for area in options.areas or AREAS:
    print(area, flush=True)
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix=f"corpusmill-{area}-") as work:
        try:
            importlib.import_module(f"benchmarks.{area}").run(Path(work), options.quick)
        except Exception:  # The other areas' figures are still worth having.
            traceback.print_exc()
            failed.append(area)
    figure("this area took", f"{(time.monotonic() - started) / 60:.1f} min")
if failed:
    sys.exit(f"These areas failed: {', '.join(failed)}")
