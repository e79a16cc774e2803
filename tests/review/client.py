"""Asking the review's server what its page asks."""

import base64
import io
import re
from urllib.parse import parse_qsl

import soundfile
from flask.testing import FlaskClient

from corpusmill.review.app import make_app
from corpusmill.review.view import Review

OWN = {"Origin": "http://localhost"}
TOKEN = "0123"


class _WithToken(FlaskClient):
    def open(self, path, query_string=None, **options):
        path, _, query = path.partition("?")
        query = dict(parse_qsl(query)) | (query_string or {}) | {"token": TOKEN}
        return super().open(path, query_string=query, **options)


class Page:
    def __init__(self, results):
        self.app = make_app(Review(results), TOKEN)
        self.app.test_client_class = _WithToken
        self.client = self.app.test_client()

    def rows(self, **query):
        return self.client.get("/api/rows", query_string=query).json["rows"]

    def names(self, **query):
        return [row["name"] for row in self.rows(**query)]

    def address(self, name):
        return f"/api/rows/{next(row['key'] for row in self.rows() if row['name'] == name)}"

    def detail(self, name):
        return self.client.get(self.address(name)).json

    def decide(self, name, decision, new_text="", headers=OWN):
        body = {"decision": decision, "new_text": new_text}
        return self.client.post(f"{self.address(name)}/decisions", json=body, headers=headers)

    def seconds_heard(self, name):
        found = re.search(r'data:audio/flac;base64,([^"]+)', self.detail(name)["html"])
        return found and soundfile.info(io.BytesIO(base64.b64decode(found[1]))).duration
