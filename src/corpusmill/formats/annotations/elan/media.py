"""The recordings that an ELAN file links to. A link is only ever taken for a local file's path."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element

from corpusmill.formats.annotations.elan.reading import milliseconds

_MEDIA = "HEADER/MEDIA_DESCRIPTOR"
# ELAN's own names. It draws a waveform only for `audio/x-wav`.
_MIME_TYPES = {
    **dict.fromkeys((".avi", ".mkv", ".webm", ".wmv"), "video/*"),
    **dict.fromkeys((".mp4", ".m4v"), "video/mp4"),
    **dict.fromkeys((".mpg", ".mpeg"), "video/mpeg"),
    ".mov": "video/quicktime",
    ".wav": "audio/x-wav",
}


class Link(NamedTuple):
    relative_url: str
    url: str
    origin_s: float = 0.0
    """The time in the recording at which the annotations' clock starts."""
    is_video: bool = False

    @property
    def name(self) -> str:
        url = (self.relative_url or self.url).replace("\\", "/")
        return unicodedata.normalize("NFC", unquote(url.rpartition("/")[2]))

    def paths(self, folder: str) -> list[str]:
        """Where it may lie, for a file in `folder`. Some programs escape URLs; ELAN does not."""
        urls = (url.replace("\\", "/") for url in (self.relative_url, self.url) if url)
        written = [re.sub("^file:(//(localhost)?(?=/))?", "", url) for url in urls]
        local = [path for path in written if "://" not in path and not path.startswith("//")]
        local = [re.sub(r"^/(?=\.\.?/)", "", path) for path in local]  # As in file:/./a.wav.
        spellings = [form for path in local for form in (path, unquote(path))]
        return [os.path.normpath(Path(folder, path)) for path in (*spellings, self.name)]


def media_links(root: Element) -> list[Link]:
    return [
        Link(
            element.get("RELATIVE_MEDIA_URL", ""),
            element.get("MEDIA_URL", ""),
            (milliseconds(element, "TIME_ORIGIN") or 0) / 1000,
            element.get("MIME_TYPE", "").startswith("video"),
        )
        for element in root.iterfind(_MEDIA)
    ]


def link_to(audio: str, links: Sequence[Link]) -> Link | None:
    """The link that stands for a recording, which may since have been converted or renamed."""
    ours = PurePosixPath(unicodedata.normalize("NFC", audio))

    def distance(link: Link) -> tuple[bool, bool, bool]:
        return link.name != ours.name, PurePosixPath(link.name).stem != ours.stem, link.is_video

    return min(links, key=distance, default=None)


def origin_of(audio: str, links: Sequence[Link]) -> float:
    link = link_to(audio, links)
    return link.origin_s if link else 0.0


def relink(root: Element, audio: str, old_folder: str, new_folder: Path) -> None:
    """Make the links of a file that moves lead to `audio`, and to its other media where found."""
    links = media_links(root)
    own, is_linked = link_to(audio, links), False
    for element, link in zip(root.findall(_MEDIA), links, strict=True):
        places = [*link.paths(old_folder), str(Path(audio).parent / link.name)]
        found = next(filter(os.path.isfile, places), None)
        if link is own and (
            link.name == Path(audio).name or found == audio or not (found or link.is_video)
        ):
            is_linked = True
            element.attrib |= _urls(audio, new_folder)
            if PurePosixPath(link.name).suffix != Path(audio).suffix:
                element.set("MIME_TYPE", _mime_type(audio))
        elif found:
            element.attrib |= _urls(found, new_folder)
    if not is_linked:
        attributes = _urls(audio, new_folder) | {"MIME_TYPE": _mime_type(audio)}
        if own and own.origin_s:
            attributes["TIME_ORIGIN"] = str(round(1000 * own.origin_s))
        root.findall("HEADER")[0].insert(len(links), Element("MEDIA_DESCRIPTOR", attributes))


def _urls(path: str, folder: Path) -> dict[str, str]:
    """As ELAN writes them, unescaped. XML cannot hold a control code."""
    relative = os.path.relpath(path, folder)
    urls = {
        "MEDIA_URL": f"file://{path}",
        "RELATIVE_MEDIA_URL": relative if relative.startswith("../") else f"./{relative}",
    }
    return {key: re.sub(r"[\x00-\x1f]", lambda m: quote(m[0]), u) for key, u in urls.items()}


def _mime_type(audio: str) -> str:
    return _MIME_TYPES.get(Path(audio).suffix.lower(), "audio/*")
