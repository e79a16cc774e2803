import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from filelock import FileLock

from tests.report.reporting import LISTENER, build_beside_browser
from tests.support import ROOT, Project

_QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="package")
def built(tmp_path_factory) -> Project:
    """Ten of the demo's recordings, one broken file, and the demo's text. Tests only read it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root  # The workers share it.
    settings = {
        "targets": ["tokenizers", "words", "mlm", "report"],
        "tokenizers": {"kinds": ["char", "sentencepiece"]},
        "speech": {"corpora": {"talks": {"path": "speech"}}, "align": {"rounds": 0}},
        "text": {"corpora": {"pages": {"path": str(ROOT / "demo/text")}}},
    }
    project = Project(root / "my reported project", settings)
    with FileLock(root / "report.lock"):
        if not (project.results / "report.html").exists():
            _write_speech(project.folder / "speech" / "john")
            build_beside_browser(project)
    return project


def _write_speech(speaker):
    speaker.mkdir(parents=True, exist_ok=True)
    for file in sorted((ROOT / "demo/speech/john").iterdir())[:20]:
        shutil.copy(file, speaker)
    (speaker / "broken.wav").write_bytes(b"RIFF, and no more")
    (speaker / "broken.txt").write_text("Never heard.")


@pytest.fixture(scope="module", params=["firefox", "chromium"])
def browser(request, tmp_path_factory):
    """Not for longer, since Snakemake cannot run in a process while Playwright's loop does."""
    api = pytest.importorskip("playwright.sync_api")
    launch = _firefox if request.param == "firefox" else _chromium
    with (
        api.sync_playwright() as playwright,
        launch(playwright, tmp_path_factory.mktemp("browser")) as launched,
    ):
        yield launched


def _chromium(playwright, _):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        pytest.skip("no chromium on PATH")
    return playwright.chromium.launch(executable_path=program, args=_QUIET_BROWSER)


@contextmanager
def _firefox(playwright, folder):
    """An ordinary Firefox, over WebDriver BiDi. It plays only to a sound server, so it gets one."""
    if not (program := os.environ.get("CORPUSMILL_FIREFOX")):
        pytest.skip("CORPUSMILL_FIREFOX names no Firefox")
    socket = folder / "sound"
    modules = ["module-null-sink norewinds=1", f"module-native-protocol-unix socket={socket}"]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={one}" for one in modules)]
    own = {"PATH": os.environ["PATH"], "HOME": str(folder), "PULSE_SERVER": f"unix:{socket}"}
    options = {"channel": "moz-firefox", "executable_path": program, "env": own}
    with subprocess.Popen(command, env=own, stderr=subprocess.DEVNULL) as sound:
        try:
            with playwright.firefox.launch(**options) as launched:
                yield launched
        finally:
            sound.terminate()


@pytest.fixture(scope="module")
def visit(browser):
    """Opens pages, and fails if one logs an error, opens a dialog or asks for a file."""
    faults, pages = [], []

    def open_page(path, width):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        own = (path.as_uri(), "data:")
        page.add_init_script(LISTENER)
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
