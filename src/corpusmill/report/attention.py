"""What in a build needs a person's attention, and what they can do about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from corpusmill.formats.rejections import DROPPED
from corpusmill.report.figures.rejections import Reason, faults
from corpusmill.report.figures.speech import SpeechFigures
from corpusmill.report.figures.summary import Figures
from corpusmill.report.figures.text import TextFigures
from corpusmill.wording import count, duration, percent

_LITTLE_SPEECH_S = 300
_LARGEST_ALPHABET = 200  # Beyond this a script is syllabic or logographic, and has a long tail.
_LITTLE_TEXT = 1000
_AMPLE_TEXT = 20_000  # In less text, even a language's ordinary letters can be rare.
_MAX_UNKNOWN_RATE = 0.01
_MIN_COVERAGE = 0.9
_FEW_WORDS = 100_000
_MAX_REPEATED_SHARE = 0.05
_MIN_FILL = 0.7
_ENOUGH_ITEMS = 10
_EXAMPLES = 8


@dataclass(frozen=True)
class Notice:
    level: Literal["warning", "note"]
    """A warning is about data that was lost or is probably wrong."""
    section: str
    """The key of summary.json that has the figures. Empty for a warning of the plan."""
    corpus: str | None
    finding: str
    advice: str
    examples: list[str] = field(default_factory=list)
    unnamed: int = 0
    """How many more there are than `examples`."""

    @property
    def in_one_line(self) -> str:
        """For the terminal. The page has the advice."""
        where = f"{self.corpus}: " if self.corpus else ""
        examples = f" Such as: {', '.join(self.examples[:3])}" if self.examples else ""
        return f"{where}{self.finding}{examples}"


def notices(figures: Figures, warned: Sequence[Notice] = ()) -> list[Notice]:
    """Warnings come first. What a job has `warned` of is not said again."""
    found: list[Notice] = []
    for name, speech in figures.speech.items():
        found += _rejections("speech", name, speech.rejections, speech.utterances)
        found += _suspects(name, speech)
        found += _guesses(name, speech)
        found += _rare_letters(name, speech)
    for name, audio in figures.audio.items():
        found += _rejections("audio", name, audio.rejections, audio.kept)
    for name, text in figures.text.items():
        found += _rejections("text", name, text.rejections, text.sentences)
        found += _repeats(name, text)
    said = " ".join(notice.finding for notice in warned)
    found += _little_speech(figures) if "speech to learn from" not in said else ()
    found += _little_text(figures)
    found += _tokenizers(figures.tokenizers, said)
    found += _vocab(figures.vocab) if figures.vocab and "<UNK>" not in said else ()
    found += _items(figures.mlm) if figures.mlm else ()
    found += _probe(figures.probe) if figures.probe else ()
    return sorted(found, key=lambda notice: notice.level != "warning")


def _rejections(section: str, corpus: str, reasons: list[Reason], kept: int) -> Iterator[Notice]:
    total = kept + sum(reason.count for reason in faults(reasons))
    if not (reasons := [reason for reason in faults(reasons) if reason.reason != DROPPED]):
        return
    rejected, commonest = sum(reason.count for reason in reasons), reasons[0]
    finding = f"{rejected:,} of {total:,} records {_were(rejected)} left out."
    cause = "The reason" if len(reasons) == 1 else "The commonest reason"
    advice = f"{cause} is `{commonest.reason}`. {commonest.remedy}"
    examples = [row.id or row.source for row in commonest.examples[:_EXAMPLES]]
    unnamed = commonest.count - len(examples)
    yield Notice("warning", section, corpus, finding, advice, examples, unnamed)


def _suspects(corpus: str, speech: SpeechFigures) -> Iterator[Notice]:
    if not speech.suspect:
        return
    recordings, total = speech.suspect_recordings, speech.recordings_with_suspects
    where = f", of {count(total, 'recording')}" if total < speech.suspect else ""
    finding = f"The transcript looks wrong in {count(speech.suspect, speech.cut_noun)}{where}."
    advice = "Run `corpusmill review` on this folder to hear each one, and keep, drop or retype it."
    if any(one.suspect > max(1, one.cuts / 2) for one in recordings):
        advice = f"Where most of a recording is suspect, it may have another's transcript. {advice}"
    advice += " They stay out of `train` unless `speech.align.drop_suspect` is false."
    examples = [one.summed_up for one in recordings[:_EXAMPLES]]
    yield Notice("warning", "speech", corpus, finding, advice, examples, total - len(examples))


def _guesses(corpus: str, speech: SpeechFigures) -> Iterator[Notice]:
    if guessed := speech.guessed_words:
        finding = f"The timing of {count(guessed, 'word')} is a guess."
        advice = "The aligner did not know or find the sound. Spell out numbers and symbols."
        yield Notice("note", "speech", corpus, finding, advice, speech.commonest_guessed)


def _rare_letters(corpus: str, speech: SpeechFigures) -> Iterator[Notice]:
    letters = [character for character in speech.alphabet if character.is_letter]
    seen = sum(letter.count for letter in letters)
    rare = [
        letter.visible
        for letter in letters
        if letter.rare and (seen >= _AMPLE_TEXT or letter.script != letters[0].script)
    ]
    if rare and len(letters) <= _LARGEST_ALPHABET and seen >= _LITTLE_TEXT:
        finding = f"{count(len(rare), 'letter')} {_were(len(rare))} hardly ever used."
        advice = "Check for typing errors and look-alike letters; the alphabet says where they are."
        yield Notice(
            "note", "speech", corpus, finding, advice, rare[:_EXAMPLES], len(rare[_EXAMPLES:])
        )


def _little_speech(figures: Figures) -> Iterator[Notice]:
    seconds = 3600 * sum(speech.trusted_hours for speech in figures.speech.values())
    if figures.training and figures.training.iterations and seconds < _LITTLE_SPEECH_S:
        finding = f"The aligner learned from only {duration(seconds)} of speech."
        advice = (
            "Timings may be rough. Add recordings, or set `speech.align.model` to the "
            "`speech/aligner` of a larger build in the same language."
        )
        yield Notice("note", "training", None, finding, advice)


def _repeats(corpus: str, text: TextFigures) -> Iterator[Notice]:
    if (share := text.repeated_share or 0) > _MAX_REPEATED_SHARE:
        finding = f"{percent(share)} of the sentences repeat an earlier one."
        advice = "Repeats flatter the coverage and any held-out loss. Set `text.deduplicate: true`."
        yield Notice("warning", "text", corpus, finding, advice)


def _little_text(figures: Figures) -> Iterator[Notice]:
    if figures.text and (words := sum(text.words for text in figures.text.values())) < _FEW_WORDS:
        finding = f"The text has only {count(words, 'word')}."
        advice = "That is enough to try things out. A language model needs millions."
        yield Notice("note", "text", None, finding, advice)


def _tokenizers(tokenizers: dict[str, dict[str, Any]], said: str) -> Iterator[Notice]:
    for kind, stats in tokenizers.items():
        if (rate := stats["unknown_rate"]) > _MAX_UNKNOWN_RATE:
            finding = f"{percent(rate)} of the `{kind}` tokenizer's tokens are unknown in new text."
            advice = "Add text, so that it sees more of the language's characters."
            yield Notice("note", "tokenizers", None, finding, advice)
        wanted, size = stats["requested_vocab_size"], stats["vocab_size"]
        if wanted not in (None, size) and f"The {kind} vocabulary has" not in said:
            finding = f"The `{kind}` tokenizer has {size:,} tokens, not {wanted:,}."
            cause = "The text has too few words" if size < wanted else "The alphabet is too large"
            advice = f"{cause} for `tokenizers.vocab_size`. Size your model's output by this one."
            yield Notice("note", "tokenizers", None, finding, advice)


def _vocab(vocab: dict[str, Any]) -> Iterator[Notice]:
    if vocab["coverage"] < _MIN_COVERAGE:
        finding = f"{percent(1 - vocab['coverage'])} of the text's stems become `<UNK>`."
        advice = (
            "Check that `text.vocab.dir` was made for this language, with this analyzer."
            if vocab["frozen"]
            else "Lower `text.vocab.min_counts`, or raise `text.vocab.coverage`."
        )
        yield Notice("warning", "vocab", None, finding, advice)
    elif (held_out := vocab.get("held_out_coverage", 1)) < _MIN_COVERAGE:
        finding = f"About {percent(1 - held_out)} of the stems in new text would be `<UNK>`."
        advice = "Too many stems were seen only once or twice for the vocabulary to last. Add text."
        yield Notice("warning", "vocab", None, finding, advice)


def _items(mlm: dict[str, Any]) -> Iterator[Notice]:
    train = mlm["splits"]["train"]
    if train["fill"] < _MIN_FILL and train["items"] >= _ENOUGH_ITEMS:
        finding = f"Items are only {percent(train['fill'])} full."
        advice = (
            "Items hold whole sentences, and these fit `text.mlm.max_seq_len` badly. "
            "Raise it to waste less of each batch on padding."
        )
        yield Notice("note", "mlm", None, finding, advice)


def _probe(probe: dict[str, Any]) -> Iterator[Notice]:
    if probe["held_out_loss"] >= probe["unigram_loss"]:
        finding = "The probe predicts hidden stems no better than their frequencies do."
        advice = "Add text or raise `text.probe.steps`, and check the sample analyses."
        yield Notice("note", "probe", None, finding, advice)


def _were(number: int) -> str:
    return "was" if number == 1 else "were"
