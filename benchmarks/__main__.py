"""python -m benchmarks [AREA ...] [--quick]"""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.support import DATA, RUN, measure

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
for area in options.areas or AREAS:
    print(area, flush=True)
    with tempfile.TemporaryDirectory(prefix=f"corpusmill-{area}-") as work:
        importlib.import_module(f"benchmarks.{area}").run(Path(work), options.quick)
