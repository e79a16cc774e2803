"""The routes of the review page, and what keeps other sites and other users out of them."""

from functools import partial
from pathlib import Path
from secrets import compare_digest
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from corpusmill import report
from corpusmill.errors import UserError
from corpusmill.formats.decision_file import add_decision, remove_decision
from corpusmill.formats.decisions import Decision
from corpusmill.review.clips import MAX_CLIPS, zipped_clips
from corpusmill.review.listing import Query
from corpusmill.review.view import Review, View

_SHARED = Path(report.__file__).with_name("templates")
_SHARED_ROUTE = "/<any('base.css', 'player.js'):path>"
_HEADERS = {
    # The player places words with `style` attributes, and holds its picture as a data URI.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self'; style-src-attr 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_MAX_REQUEST_BYTES = 5_000_000


class _NewDecision(BaseModel, extra="forbid"):
    decision: str
    new_text: str = ""


class _Undo(BaseModel, extra="forbid"):
    decision: Decision


def make_app(review: Review, token: str) -> Flask:
    app = Flask(__name__)
    # A site whose name has been pointed at this machine would otherwise count as the page's own.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    app.config.update(MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES)
    app.before_request(_refuse_other_sites)
    app.before_request(partial(_require_token, token))
    app.after_request(_with_headers)
    for kind in (HTTPException, UserError, OSError, ValidationError):
        app.register_error_handler(kind, _described)
    app.get("/", endpoint="page")(partial(app.send_static_file, "index.html"))
    app.get(_SHARED_ROUTE, endpoint="shared")(partial(send_from_directory, _SHARED))
    _add_questions(app, review)
    _add_changes(app, review)
    return app


def _add_questions(app: Flask, review: Review) -> None:
    @app.get("/api/overview")
    def overview() -> dict[str, Any]:
        return review.view().overview()

    @app.get("/api/rows")
    def rows() -> dict[str, Any]:
        return review.view().page(_query())

    @app.get("/api/rows/<int:number>-<mark>")
    def row(number: int, mark: str) -> dict[str, Any]:
        return _view_with(review, number, mark).detail(number)

    @app.get("/hits.zip")
    def clips() -> Response:
        view = review.view()
        hits, _ = view.hits(_query())
        if len(hits.rows) > MAX_CLIPS:
            raise UserError(f"At most {MAX_CLIPS:,} clips are saved at once. Narrow the search.")
        headers = {"Content-Disposition": "attachment; filename=hits.zip"}
        return Response(zipped_clips(view.catalogue, hits), 200, headers, "application/zip")


def _add_changes(app: Flask, review: Review) -> None:
    @app.post("/api/rows/<int:number>-<mark>/decisions")
    def decide(number: int, mark: str) -> dict[str, Any]:
        view = _view_with(review, number, mark)
        asked = _NewDecision.model_validate_json(request.get_data())
        decision = view.new_decision(number, asked.decision, asked.new_text)
        add_decision(review.path, decision)
        return {"decision": decision}

    @app.post("/api/undo")
    def undo() -> dict[str, Any]:
        decision = _Undo.model_validate_json(request.get_data()).decision
        review.view().check_undo(decision)
        remove_decision(review.path, decision)
        return {}

    @app.get("/api/rows/<int:number>-<mark>/state")
    def state(number: int, mark: str) -> dict[str, Any]:
        return _view_with(review, number, mark).listed(number)


def _query() -> Query:
    return Query.model_validate({k: v for k, v in request.args.items() if v and k != "token"})


def _view_with(review: Review, number: int, mark: str) -> View:
    view = review.view()
    if number >= len(view.catalogue.rows) or view.catalogue.key(number) != f"{number}-{mark}":
        abort(409, "A build has changed this row since it was listed. Reload the page.")
    return view


def _refuse_other_sites() -> None:
    """Another site may link to the page, and do nothing else. Browsers set both headers."""
    is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    is_change = request.method not in ("GET", "HEAD")
    if (is_foreign and request.path != "/") or (
        is_change and request.origin != request.host_url.rstrip("/")
    ):
        abort(403, "Only the review page itself may ask for this.")


def _require_token(token: str) -> None:
    """It is kept out of cookies, which browsers send to every port of a machine."""
    is_static = request.endpoint in (None, "page", "shared", "static")
    if not (is_static or compare_digest(request.args.get("token", "").encode(), token.encode())):
        abort(403, "Open the address that `corpusmill review` printed, with its token.")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _described(error: Exception) -> tuple[dict[str, str], int]:
    if isinstance(error, HTTPException):
        return {"error": error.description or error.name}, error.code or 500
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return {"error": " ".join([*map(str, fault["loc"]), fault["msg"]])}, 400
    return {"error": str(error)}, 400 if isinstance(error, UserError) else 500
