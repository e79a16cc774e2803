"""Showing an evaluation of timings or of recognised text."""

from typing import Any

from corpusmill.speech.evaluate.scoring import Boundaries, Evaluation, PhoneEvaluation

TOLERANCES_MS = (25, 50, 100)
_EXAMPLES, _CONFUSIONS, _SPEAKERS = 3, 5, 10

_Rows = list[tuple[str, object]]


def as_json(result: Evaluation) -> dict[str, Any]:
    words = _figures(result) | {
        "matched_words": result.matched,
        "missing_words": result.missing_words,
        "extra_words": result.extra_words,
        "missing_files": result.missing_files,
        "extra_files": result.extra_files,
        "file_mean_ms": {name: round(ms, 2) for name, ms in result.file_means_ms.items()},
    }
    if not (phones := result.phones):
        return words
    counts = {
        "matched_phones": phones.matched,
        "missing_phones": phones.missing_phones,
        "extra_phones": phones.extra_phones,
        "words_with_same_phones": round(phones.same_share, 4),
    }
    return words | {"phones": _figures(phones) | counts}


def as_text(result: Evaluation) -> str:
    worst = list(result.file_means_ms.items())[:_EXAMPLES]
    rows: _Rows = [
        *_error_rows(result),
        ("Words compared", result.matched),
        ("  only in the reference", result.missing_words),
        ("  only in the timings", result.extra_words),
        ("Files compared", len(result.errors_ms)),
        ("  only in the reference", _some(result.missing_files)),
        ("  only in the timings", _some(result.extra_files)),
        ("Largest mean errors", ", ".join(f"{name} ({ms:.0f} ms)" for name, ms in worst)),
        *(_phone_rows(result.phones) if result.phones else []),
    ]
    return _table(rows)


def errors_as_text(rates: dict[str, Any]) -> str:
    def with_interval(key: str) -> str:
        interval = rates[f"{key}_interval"]
        return f"{rates[key]:.1%}" + (
            " (95%: {:.1%} to {:.1%})".format(*interval) if interval else ""
        )

    def commonest(kind: str) -> str:
        own = rates[f"{kind}_confusions"][:_CONFUSIONS]
        return ", ".join("{reference!r} as {recognised!r} ({count})".format(**one) for one in own)

    speakers = sorted(rates["speakers"].items(), key=lambda pair: -pair[1]["cer"])
    rows: _Rows = [
        ("Character errors", with_interval("cer")),
        ("Word errors", with_interval("wer")),
        ("Words in the reference", rates["words"]),
        ("Files in the reference", rates["utterances"]),
        ("  not recognised", _some(rates["missing_files"])),
        ("Files with no reference", _some(rates["extra_files"])),
        ("Confused characters", commonest("character")),
        ("Confused words", commonest("word")),
        *(
            (f"Speaker {name} ", f"{own['cer']:.1%} of characters, {own['wer']:.1%} of words")
            for name, own in speakers[: _SPEAKERS * (len(speakers) > 1)]
        ),
    ]
    return _table(rows)


def _table(rows: _Rows) -> str:
    return "\n".join(f"{label:<25}{value}".rstrip() for label, value in rows)


def _figures(result: Boundaries) -> dict[str, Any]:
    return {
        "mean_ms": round(result.mean_ms, 2),
        "median_ms": round(result.median_ms, 2),
        **{f"within_{ms}_ms": round(result.within(ms), 4) for ms in TOLERANCES_MS},
    }


def _error_rows(result: Boundaries) -> _Rows:
    return [
        ("Mean boundary error", f"{result.mean_ms:.1f} ms"),
        ("Median boundary error", f"{result.median_ms:.1f} ms"),
        *((f"Within {ms} ms", f"{result.within(ms):.1%}") for ms in TOLERANCES_MS),
    ]


def _phone_rows(phones: PhoneEvaluation) -> _Rows:
    return [
        ("", ""),
        ("Phones compared", phones.matched),
        ("  only in the reference", phones.missing_phones),
        ("  only in the timings", phones.extra_phones),
        ("Words with its phones", f"{phones.same_share:.1%}"),
        *_error_rows(phones),
    ]


def _some(names: list[str]) -> str:
    examples = ", ".join(names[:_EXAMPLES]) + (", ..." if len(names) > _EXAMPLES else "")
    return f"{len(names)} ({examples})" if names else "0"
