"""`corpusmill evaluate`."""

from json import dumps
from pathlib import Path


def evaluate(
    timings: Path,
    reference: Path,
    /,
    *,
    tier: str | None = None,
    text: bool = False,
    json: bool = False,
) -> None:
    """Score word and phone timings, or recognised text, against your own.

    Files are paired by name, and words by spelling without case or punctuation. The error is the
    distance of each word's start and end from the reference's. Where both sides have phones, those
    of each word are paired by label and scored too.

    If either side has no times, or with `--text`, it gives character and word error rates.

    ```
    corpusmill evaluate results corrected_textgrids
    corpusmill evaluate results/speech/field/words.jsonl gold.ctm --json
    corpusmill evaluate transcribed test_corpus
    ```

    Parameters
    ----------
    timings
        A results folder, a words.jsonl, or a CTM, TextGrid or ELAN file or a folder of them. Text
        may also be a speech corpus, a folder of .txt files, or a file with an id before each line.
    reference
        The true timings or text, in any of those forms.
    tier
        The reference's tier with the words. By default `words`, or the only tier.
    text
        Score the words and not their times.
    json
        Print JSON, with every unpaired file and each file's error.
    """
    from corpusmill.speech.evaluate.reading import has_timings, read_timings
    from corpusmill.speech.evaluate.scoresheet import as_json, as_text, errors_as_text
    from corpusmill.speech.evaluate.scoring import score_timings

    if text or not (has_timings(timings) and has_timings(reference)):
        from corpusmill.speech.evaluate.texts import score_texts

        rates = score_texts(timings, reference, tier)
        print(dumps(rates, ensure_ascii=False, indent=1) if json else errors_as_text(rates))
        return
    result = score_timings(read_timings(timings), read_timings(reference, tier))
    print(dumps(as_json(result), ensure_ascii=False, indent=1) if json else as_text(result))
