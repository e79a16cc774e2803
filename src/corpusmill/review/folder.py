"""What a build's provenance tells the review: its config, and whether it ended well."""

from contextlib import suppress
from pathlib import Path

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.errors import UserError
from corpusmill.files import read_json, rebased
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import read_receipt
from corpusmill.workflow.running.specs import read_spec


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._layout = Layout(path)
        if not self.corpora():
            raise UserError(
                f"{path} holds no speech to review. Give the `output_dir` of a build of `words`."
            )
        config = read_json(build)["config"] if (build := self._layout.build).exists() else {}
        self._built_in = config.get("output_dir", str(path))
        self._corpora = config.get("speech", {}).get("corpora", {})
        self.was_built_here = "output_dir" in config and Path(self._built_in).resolve() == path
        """If not, it may be a stranger's, whose commands nobody here has allowed."""

    def corpora(self) -> list[str]:
        return sorted({file.parent.name for file in self._lists()})

    def stamp(self) -> dict[Path, tuple[int, int, int]]:
        """Changes when a build replaces what the page lists."""
        facts = {file: file.stat() for file in self._lists()}
        return {file: (s.st_ino, s.st_size, s.st_mtime_ns) for file, s in facts.items()}

    def located(self, path: str) -> str:
        """Where a file is now, if it was moved along with this folder."""
        if self.was_built_here or Path(path).exists():
            return path
        moved = rebased(path, self._built_in, self.path)
        return str(moved) if moved.exists() else path

    def settings(self, corpus: str) -> SpeechCorpus:
        if corpus not in self._corpora:
            raise UserError(f"The latest build here was of a config without the corpus {corpus}.")
        settings = self._corpora[corpus]
        return SpeechCorpus.model_validate(settings | {"path": self.located(settings["path"])})

    def trouble(self) -> str:
        """A sentence for the page, unless the latest build ran all of its jobs."""
        build, unfinished = self._layout.build, False
        started = build.stat().st_mtime_ns if build.exists() else 0
        for file in (self._layout.provenance / "specs").rglob("[!.]*.json"):
            with suppress(FileNotFoundError, ValueError):  # It is removed, or an earlier release's.
                if file.stat().st_mtime_ns >= started:
                    planned = read_spec(file).receipt
                    last = read_receipt(self._layout.receipt(planned.job))
                    receipt = last if last and last.run == planned.run else planned
                    if receipt.error:
                        return f"The latest build failed in {receipt.job}: {receipt.error}"
                    unfinished |= not receipt.finished
        return "A build is running here, or was stopped." if unfinished else ""

    def _lists(self) -> list[Path]:
        return [f for n in ("words.jsonl", "rejected.tsv") for f in self.path.glob(f"speech/*/{n}")]
