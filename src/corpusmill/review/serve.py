"""Serving the review page to whoever on this machine has its token."""

import gc
import logging
import os
import secrets
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from tempfile import NamedTemporaryFile

import waitress

from corpusmill.errors import UserError
from corpusmill.review.app import make_app
from corpusmill.review.view import Review

_LOOPBACK = "127.0.0.1"


def serve(results: Path, port: int) -> None:
    """Until interrupted. The port is taken first, so that a refusal comes at once."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise UserError(f"Cannot serve on port {port}: {cause}. Choose another --port.") from error
    with listener, NamedTemporaryFile("w", suffix=".html") as redirect:
        gc.disable()  # Reading the build makes millions of objects and no cycles.
        review = Review(results)
        gc.enable()
        token = secrets.token_hex(24)
        server = waitress.create_server(make_app(review, token), sockets=[listener])
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        print(f"Reviewing {results} at {address}\nPress Ctrl-C to stop.", flush=True)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Waiting is no fault.
        if _has_screen():
            # Other users can read a browser's command line, but not this file.
            Path(redirect.name).write_text(f'<meta http-equiv=refresh content="0;url={address}">')
            page = Path(redirect.name).as_uri()
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        server.run()


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    is_graphical = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return sys.stdout.isatty() and bool(is_graphical)
