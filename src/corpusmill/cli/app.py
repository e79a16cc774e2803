"""The table of subcommands."""

from cyclopts import App

from corpusmill import __version__

app = App(name="corpusmill", help="make for speech and text training data.", version=__version__)

for name in ("build", "demo", "align", "init", "check", "evaluate", "segment", "show"):
    app.command(f"corpusmill.cli.{name}:{name}", name=name)
