import shutil

import pytest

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
    """Ten of the demo's recordings, one broken file, and the demo's text."""
    folder = tmp_path_factory.mktemp("report") / "my project"
    speaker = folder / "speech" / "john"
    speaker.mkdir(parents=True)
    for file in sorted((ROOT / "demo/speech/john").iterdir())[:20]:
        shutil.copy(file, speaker)
    (speaker / "broken.wav").write_bytes(b"RIFF, and no more")
    (speaker / "broken.txt").write_text("Never heard.")
    settings = {
        "targets": ["tokenizers", "words", "mlm", "report"],
        "tokenizers": {"kinds": ["char", "sentencepiece"]},
        "speech": {"corpora": {"talks": {"path": "speech"}}, "align": {"rounds": 0}},
        "text": {"corpora": {"pages": {"path": str(ROOT / "demo/text")}}},
    }
    project = Project(folder, settings)
    project.build()
    return project


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        pytest.skip("no chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET_BROWSER)


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test if one logs an error, opens a dialog or asks for a file."""
    faults, pages = [], []

    def open_page(path, width=1200, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        own = (path.as_uri(), "data:")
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
