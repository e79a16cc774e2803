"""Adding an alignment to an ELAN file, and changing nothing else in it."""

import re
from collections.abc import Iterator
from heapq import merge
from itertools import accumulate, count
from operator import itemgetter
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from corpusmill.formats.annotations.elan.reading import (
    OUR_TYPE,
    SLOT_REFERENCES,
    is_ours,
    milliseconds,
)
from corpusmill.formats.annotations.tiers import ORIGIN, SUGGESTIONS, Tier, named_apart, replaceable

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def new_elan() -> Element:
    """The schema demands a date. A fixed one keeps the bytes the same from build to build."""
    root = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE="1970-01-01T00:00:00Z")
    root.attrib |= {"FORMAT": "3.0", "VERSION": "3.0"}
    root.set(_SCHEMA, "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(root, "TIME_ORDER")
    return root


def add_alignment(root: Element, tiers: list[Tier], origin_s: float = 0.0) -> None:
    """Put these tiers in place of an earlier alignment's, or else after all the others."""
    place = _remove_alignment(root)
    taken = {value for element in root.iter() for value in element.attrib.values()}
    # ELAN numbers its annotations a1, a2 and so on from a counter, which these ids leave valid.
    slot_ids, annotation_ids = _free_ids("ts", taken), _free_ids("cm", taken)
    slots: list[tuple[int, Element]] = []
    names = {tier.get("TIER_ID", "") for tier in root.iterfind("TIER")}
    for number, tier in enumerate(named_apart(tiers, names)):
        element = Element("TIER", LINGUISTIC_TYPE_REF=OUR_TYPE, TIER_ID=tier.name)
        element.attrib |= {"PARTICIPANT": tier.participant} if tier.participant else {}
        for *times_s, text in tier.intervals:
            holder = SubElement(element, "ANNOTATION")
            one = SubElement(holder, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=next(annotation_ids))
            SubElement(one, "ANNOTATION_VALUE").text = text
            for reference, time_s in zip(SLOT_REFERENCES, times_s, strict=True):
                time, slot = max(0, round(1000 * (time_s - origin_s))), next(slot_ids)
                slots.append((time, Element("TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time))))
                one.set(reference, slot)
        root.insert(place + number, element)
    _add_slots(root.findall("TIME_ORDER")[0], slots)
    if root.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{OUR_TYPE}']") is None:
        kind = Element("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=OUR_TYPE, TIME_ALIGNABLE="true")
        root.insert(_after(root, "TIME_ORDER", "TIER", "LINGUISTIC_TYPE"), kind)


def save_elan(root: Element, path: Path) -> None:
    indent(root, "    ")
    text = _NOT_XML.sub("", tostring(root, encoding="unicode"))
    path.write_bytes(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode())


def our_tiers(root: Element) -> list[Element]:
    """One on which the user has built a tier of their own is no longer ours to replace."""
    parents = {tier.get("PARENT_REF", "") for tier in root.iterfind("TIER")}
    parents |= {name.replace(SUGGESTIONS, ORIGIN) for name in parents}
    ours = {tier.get("TIER_ID", ""): tier for tier in filter(is_ours, root.iterfind("TIER"))}
    names = replaceable(ours.keys() - parents)
    return [tier for name, tier in ours.items() if name in names]


def _remove_alignment(root: Element) -> int:
    """Returns where it was."""
    ours = our_tiers(root)
    place = list(root).index(ours[0]) if ours else _after(root, "TIME_ORDER", "TIER")
    used = _used_slots(root)
    for tier in ours:
        root.remove(tier)
    freed = used - _used_slots(root)
    order = root.findall("TIME_ORDER")[0]
    order[:] = [slot for slot in order if slot.get("TIME_SLOT_ID") not in freed]
    return place


def _used_slots(root: Element) -> set[str | None]:
    return {one.get(key) for one in root.iter("ALIGNABLE_ANNOTATION") for key in SLOT_REFERENCES}


def _add_slots(order: Element, slots: list[tuple[int, Element]]) -> None:
    """In order of time, among the file's own, whose order places those that have no time."""
    times = accumulate((milliseconds(slot, "TIME_VALUE") or 0 for slot in order), max)
    own, time = list(zip(times, order, strict=True)), itemgetter(0)
    order[:] = [slot for _, slot in merge(own, sorted(slots, key=time), key=time)]


def _free_ids(prefix: str, taken: set[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"{prefix}{number}") not in taken)


def _after(root: Element, *tags: str) -> int:
    return 1 + max(number for number, element in enumerate(root) if element.tag in tags)
