"""Numbers and lists as people read them."""

from collections.abc import Iterable


def count(number: float, noun: str = "") -> str:
    """`1,200`, or with a noun `1,200 words`."""
    return f"{number:,.0f} {noun}{'s' * (number != 1)}" if noun else f"{number:,.0f}"


def percent(share: float) -> str:
    """Only nothing is 0%, and only everything is 100%."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def duration(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 60 else f"{seconds:.1f} s"


def clock(seconds: float) -> str:
    """A place in a recording: `1:02:03` or `2:03`."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def size(size_bytes: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size_bytes >= scale:
            return f"{size_bytes / scale:,.{int(size_bytes < 100 * scale)}f} {unit}"
    return f"{size_bytes / 1e3:.{int(size_bytes < 1e4)}f} kB"


def first_few(names: Iterable[str], limit: int = 3, separator: str = ", ") -> str:
    listed = list(names)
    rest = [f"and {len(listed) - limit:,} more"] if len(listed) > limit else []
    return separator.join(listed[:limit] + rest)
