"""`corpusmill evaluate`."""

from json import dumps
from pathlib import Path


def evaluate(
    timings: Path,
    reference: Path,
    /,
    *,
    tier: str | None = None,
    json: bool = False,
) -> None:
    """Score word and phone timings against your own TextGrids, ELAN files or CTM.

    Files are paired by name, and words by spelling without case or punctuation. The error is the
    distance of each word's start and end from the reference's. Where both sides have phones, those
    of each word are paired by label and scored too.

    ```
    corpusmill evaluate results corrected_textgrids
    corpusmill evaluate results/speech/field/words.jsonl gold.ctm --json
    ```

    Parameters
    ----------
    timings
        A results folder, a words.jsonl, or a CTM, TextGrid or ELAN file or a folder of them.
    reference
        The true timings, in any of those forms.
    tier
        The reference's tier with the words. By default `words`, or the only tier.
    json
        Print JSON, with every unpaired file and each file's error.
    """
    from corpusmill.speech.evaluate.reading import read_timings
    from corpusmill.speech.evaluate.scoresheet import as_json, as_text
    from corpusmill.speech.evaluate.scoring import score_timings

    result = score_timings(read_timings(timings), read_timings(reference, tier))
    print(dumps(as_json(result), ensure_ascii=False, indent=1) if json else as_text(result))
