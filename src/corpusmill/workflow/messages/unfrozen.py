"""What a build that is not frozen says when learning again has moved what was there."""

from collections.abc import Sequence

from corpusmill.workflow.planning.jobs import Outcome


def changed_ids(before: Sequence[str], after: Sequence[str]) -> str:
    """Empty if every id that there was still stands for the same token."""
    same = sum(old == new for old, new in zip(before, after, strict=False))
    return f"{len(before) - same:,} of {len(before):,} token ids changed" * (same < len(before))


def unfrozen(change: str) -> Outcome:
    return Outcome(
        news=f"{change}. To keep that from happening again, run: corpusmill freeze CONFIG"
    )
