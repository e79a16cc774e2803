"""Showing an evaluation of word timings."""

from typing import Any

from corpusmill.speech.evaluate.scoring import Evaluation

TOLERANCES_MS = (25, 50, 100)
_EXAMPLES = 3


def as_json(result: Evaluation) -> dict[str, Any]:
    return {
        "mean_ms": round(result.mean_ms, 2),
        "median_ms": round(result.median_ms, 2),
        **{f"within_{ms}_ms": round(result.within(ms), 4) for ms in TOLERANCES_MS},
        "matched_words": result.matched_words,
        "missing_words": result.missing_words,
        "extra_words": result.extra_words,
        "missing_files": result.missing_files,
        "extra_files": result.extra_files,
        "file_mean_ms": {name: round(ms, 2) for name, ms in result.file_means_ms.items()},
    }


def as_text(result: Evaluation) -> str:
    worst = list(result.file_means_ms.items())[:_EXAMPLES]
    rows = [
        ("Mean boundary error", f"{result.mean_ms:.1f} ms"),
        ("Median boundary error", f"{result.median_ms:.1f} ms"),
        *((f"Within {ms} ms", f"{result.within(ms):.1%}") for ms in TOLERANCES_MS),
        ("Words compared", result.matched_words),
        ("  only in the reference", result.missing_words),
        ("  only in the timings", result.extra_words),
        ("Files compared", len(result.errors_ms)),
        ("  only in the reference", _some(result.missing_files)),
        ("  only in the timings", _some(result.extra_files)),
        ("Largest mean errors", ", ".join(f"{name} ({ms:.0f} ms)" for name, ms in worst)),
    ]
    return "\n".join(f"{label:<25}{value}" for label, value in rows)


def _some(names: list[str]) -> str:
    examples = ", ".join(names[:_EXAMPLES]) + (", ..." if len(names) > _EXAMPLES else "")
    return f"{len(names)} ({examples})" if names else "0"
