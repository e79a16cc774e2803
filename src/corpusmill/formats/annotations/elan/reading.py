"""Reading an ELAN file's tiers, with times for the annotations that have none of their own."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from corpusmill.formats.annotations.tiers import Interval, Tier, may_be_ours
from corpusmill.formats.rejections import RecordError

OUR_TYPE = "corpusmill"
"""The linguistic type of the tiers that we add."""
SLOT_REFERENCES = ("TIME_SLOT_REF1", "TIME_SLOT_REF2")

_Span = tuple[int, int]


def read_elan(path: str | Path) -> Element:
    """The file's root, or `RecordError`. No entity is expanded and nothing is fetched."""
    parser = DefusedXMLParser(target=TreeBuilder(insert_comments=True, insert_pis=True))
    try:
        parser.feed(Path(path).read_bytes())
        root: Element = parser.close()
    except DefusedXmlException:
        raise malformed("it declares an XML entity, which is never expanded") from None
    except (ParseError, ValueError, LookupError) as error:
        raise malformed(f"it is damaged or cut short, and is not XML: {error}") from None
    header = root.find("HEADER")
    if root.tag != "ANNOTATION_DOCUMENT" or header is None or root.find("TIME_ORDER") is None:
        raise malformed("it is XML, but lacks the header and the times of an ELAN file")
    if (units := header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise malformed(f"its times are in {units}, and only milliseconds are read")
    return root


def elan_tiers(root: Element, origin_s: float = 0.0) -> list[Tier]:
    """Every tier, in the file's order, with `origin_s` added to its times."""
    spans, tiers = _Spans(root), []
    for element in root.iterfind("TIER"):
        timed = [(spans.of(one), _value(one)) for one in _in_order(_annotations(element))]
        timed = sorted((pair for pair in timed if pair[1]), key=lambda pair: pair[0])
        intervals = [
            Interval(round(start / 1000 + origin_s, 3), round(end / 1000 + origin_s, 3), text)
            for (start, end), text in timed
        ]
        tiers.append(
            Tier(
                name=element.get("TIER_ID", ""),
                intervals=intervals,
                participant=element.get("PARTICIPANT", "").strip(),
                parent=element.get("PARENT_REF", ""),
                type=element.get("LINGUISTIC_TYPE_REF", ""),
                is_timed=len({span for span, _ in timed}) == len(timed)
                and element.find("*/REF_ANNOTATION") is None,
                is_ours=is_ours(element),
            )
        )
    return tiers


def is_ours(tier: Element) -> bool:
    """The type alone does not tell, since ELAN offers it for the tiers that a person adds."""
    labels = filter(None, map(_value, _annotations(tier)))
    is_of_our_type = tier.get("LINGUISTIC_TYPE_REF") == OUR_TYPE
    return is_of_our_type and may_be_ours(tier.get("TIER_ID", ""), labels)


def milliseconds(element: Element, attribute: str) -> int | None:
    if (value := element.get(attribute)) is None:
        return None
    try:
        return round(float(value))
    except (ValueError, OverflowError):
        raise malformed(f"a {attribute} is {value!r}, and not a number of milliseconds") from None


def malformed(detail: str) -> RecordError:
    return RecordError("malformed_elan", detail)


def _annotations(parent: Element) -> list[Element]:
    return [one for one in parent.iter() if one.tag in ("ALIGNABLE_ANNOTATION", "REF_ANNOTATION")]


def _value(annotation: Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE", "").strip()


def _in_order(annotations: list[Element]) -> list[Element]:
    """The parts of a subdivision each name the one before, and may be stored in any order."""
    ids = {one.get("ANNOTATION_ID") for one in annotations} - {None}
    following: dict[str | None, list[Element]] = {}
    for one in annotations:
        previous = one.get("PREVIOUS_ANNOTATION")
        following.setdefault(previous if previous in ids else None, []).append(one)
    ordered, pending = [], following.pop(None, [])[::-1]
    while pending:
        ordered.append(pending.pop())
        pending += following.pop(ordered[-1].get("ANNOTATION_ID"), [])[::-1]
    if following:
        raise malformed("the parts of a subdivision follow each other in a circle")
    return ordered


class _Spans:
    """An annotation that refers to another has that one's times.

    One whose slot has no time reaches as far as the chain of neighbours that share such slots.
    """

    def __init__(self, root: Element) -> None:
        slots = root.iterfind("TIME_ORDER/TIME_SLOT")
        times = {slot.get("TIME_SLOT_ID"): milliseconds(slot, "TIME_VALUE") for slot in slots}
        annotations = _annotations(root)
        self._by_id = {one.get("ANNOTATION_ID"): one for one in annotations}
        links = [(a.get(SLOT_REFERENCES[0]), a.get(SLOT_REFERENCES[1])) for a in annotations]
        self._starts = _filled(times, times, {end: start for start, end in reversed(links)})
        self._ends = _filled(times, reversed(times), dict(reversed(links)))

    def of(self, annotation: Element) -> _Span:
        name, seen = annotation.get("ANNOTATION_ID"), set()
        while annotation.tag == "REF_ANNOTATION":
            parent = annotation.get("ANNOTATION_REF")
            if parent not in self._by_id or parent in seen:
                raise malformed(f"annotation {name} depends on {parent}, which has no times")
            seen.add(parent)
            annotation = self._by_id[parent]
        start, end = map(annotation.get, SLOT_REFERENCES)
        if start not in self._starts or end not in self._ends:
            raise malformed(f"annotation {name} names a time slot that the file lacks")
        return self._starts[start], self._ends[end]


def _filled(
    times: dict[str | None, int | None],
    order: Iterable[str | None],
    neighbours: dict[str | None, str | None],
) -> dict[str | None, int]:
    """A slot with no time takes that of its annotation's other end, or else of the last slot."""
    filled = {slot: time for slot, time in times.items() if time is not None}
    last = 0
    for slot in order:
        last = filled.setdefault(slot, filled.get(neighbours.get(slot), last))
    return filled
