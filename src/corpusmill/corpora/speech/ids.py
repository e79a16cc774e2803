"""Names that are safe as Kaldi keys, as file names and in a shell."""

import re

import regex

from corpusmill.hashing import digest

_MAX_BYTES = 160  # File systems allow 255, and outputs add to an id.
_HASH_DIGITS = 10
# No id has a character that sorts before `-`, so the segments `ID+DIGEST` sort beside ID.
_COMMON = re.compile(rf"\w[\w.@-]{{0,{_MAX_BYTES - 1}}}", re.ASCII)
_UNSAFE = regex.compile(r"^[^\p{L}\p{N}_]+|[^\p{L}\p{M}\p{N}_.@-]+")


def safe_id(name: str) -> str:
    """`name` if it is safe; otherwise its safe characters, and a hash that keeps it distinct."""
    if _COMMON.fullmatch(name):  # The quick test, for ASCII.
        return name
    if name and not _UNSAFE.search(name) and len(name.encode()) <= _MAX_BYTES:
        return name
    return hashed_id(name)


def hashed_id(name: str) -> str:
    readable = _UNSAFE.sub("_", name).strip("_").lstrip(".@-").encode()
    short = readable[: _MAX_BYTES - _HASH_DIGITS - 1].decode(errors="ignore")
    return _UNSAFE.sub("", f"{short}-{digest(name.encode())[:_HASH_DIGITS]}")
