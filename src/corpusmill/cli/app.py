"""The table of subcommands."""

from importlib import import_module

from cyclopts import App, Parameter

from corpusmill import __version__
from corpusmill.cli.kaldi import COMMANDS as KALDI_COMMANDS

_COMMANDS = (
    "build",
    "demo",
    "align",
    "transcribe",
    "init",
    "check",
    "verify",
    "freeze",
    "evaluate",
    "segment",
    "show",
    "review",
)

app = App(
    name="corpusmill",
    help="make for speech and text training data.",
    version=__version__,
    default_parameter=Parameter(negative=""),
    suppress_keyboard_interrupt=False,
)

for name in _COMMANDS:
    app.command(getattr(import_module(f"corpusmill.cli.commands.{name}"), name))
for name, command in KALDI_COMMANDS.items():  # They parse their own options: see `_dispatch`.
    app.command(App(name=name, help=command.summary, group="Kaldi's commands"))
