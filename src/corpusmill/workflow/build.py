"""One Snakemake run's view of the plan: how it starts, what it makes by default and how it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corpusmill.config.load import load_config
from corpusmill.corpora.cache import ScanCache
from corpusmill.errors import UserError
from corpusmill.files import write_bytes
from corpusmill.hashing import digest
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.plan import Plan, load_plan, make_plan
from corpusmill.workflow.prepare import lock_output_dir, prepare_output_dir
from corpusmill.workflow.wiring import Wiring


class Build(Wiring):
    def __init__(self, workflow: Any) -> None:
        """Plan the build for Snakemake's `workflow` object."""
        # Jobs call this environment's `corpusmill`, even if the environment is not activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        files = [*map(Path, workflow.configfiles)] or [Path(workflow.basedir, "config.yaml")]
        with _plain_errors():
            config = load_config(*files, overrides=workflow.config_settings.config)
            state = Path(".snakemake", "corpusmill", digest(bytes(config.output_dir))).absolute()
            self.clock = str(state / "clock")
            """A file newer than any output, so that the specs of stale jobs are always reissued."""
            plan: Plan
            if workflow.is_main_process:
                plan = make_plan(config, ScanCache(state / "scan.json"))
                write_bytes(Path(self.clock), os.urandom(8))
            else:
                plan = load_plan(Layout(config.output_dir).plan)
        super().__init__(plan)
        self.stale_specs = [self.spec(name) for name in plan.stale]
        self.gpus = int(config.device == "cuda")
        self.environment = str(Path(workflow.basedir, "envs", "cpu.yaml"))
        self.network_environment = self.environment
        self.device = config.device

    def start(self) -> None:
        with _plain_errors():
            self._lock = lock_output_dir(self.plan.layout)
            prepare_output_dir(self.plan)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback through the Snakefile."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
