"""What a tier holds and whose it is, by the names that ELAN, Toolbox, FLEx and Praat users give."""

from typing import Literal

import regex

from corpusmill.formats.annotations.tiers import Tier, TierName

Role = Literal["other", "phones", "words", "speech", "unknown"]

# The first role that any word of a name has is the tier's, so `Phrase translation` is no speech.
_NAMES: dict[Role, str] = {
    "other": """
        accent action activity affix annotation background break coding comment commentaire
        comentario context event foot feet gaze gesture gloss glosses glosa glose intonation label
        lemma literal meaning metadata morph morpheme mora noise note origin pitch prosody punct
        reference remark segnum situation stress suggestion syll syllable title tobi tones topic
        translation translated traduction traduccion traducción tradução traduzione terjemahan
        übersetzung vertaling перевод""",
    "phones": "phone phoneme phon",
    "words": "word",
    "speech": """
        orth ortho orthographic orthography phrase sentence speech text transcript transcription
        transcripción transcrição transkription txt utt utterance vernacular""",
}
# Toolbox's markers count only in lower case, since `MB` and `PS` are also initials.
_MARKERS: dict[Role, str] = {
    "other": "cf com fn fr ft fte ftn ge gl gls gn id lit mb mph msa nt pos ps ref rx syl tone",
    "phones": "ph",
    "words": "mot tok wd wrd",
    "speech": "po tx",
}
_ROLES = [(role, set(_NAMES[role].split()), set(_MARKERS[role].split())) for role in _NAMES]
_WORD = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+")
_NOBODY = {"default", "main", "unknown"}
# `English text` is as likely a translation as a transcription.
_LANGUAGES = regex.compile(
    r"(?i)(?<!\p{L})(?:eng|english|anglais|inglés|french|français|spanish|español|portuguese"
    r"|german|dutch|russian|arabic|swahili|hindi|indonesian|malay|mandarin|chinese)(?!\p{L})"
)


def role_of(tier: Tier) -> Role:
    """By its name without the speaker's, or else by its linguistic type."""
    name = _parts(tier)[1].replace(tier.participant, " ") if tier.participant else _parts(tier)[1]
    role = "unknown" if _names_a_person(name, tier) else _role_in(name)
    # FLEx gives everything that is said about a phrase the one type `phrase-item`.
    role = _role_in(tier.type) if role == "unknown" and tier.type != "phrase-item" else role
    return "unknown" if role == "speech" and _LANGUAGES.search(name) else role


def speaker_of(tier: Tier, tiers: list[Tier]) -> str:
    """Empty if neither it nor a tier that it depends on names anyone."""
    for one in (tier, *ancestors(tier, tiers)):
        if speaker := one.participant or _parts(one)[0]:
            return speaker
    words = _WORD.findall(tier.name)
    says_what = all(_role_in(word) != "unknown" or word.lower() in _NOBODY for word in words)
    is_nobody = words and says_what and not _names_a_person(tier.name, tier)
    return "" if tier.is_ours or is_nobody else tier.name


def ancestors(tier: Tier, tiers: list[Tier]) -> list[Tier]:
    named, found = {one.name: one for one in tiers}, []
    while tier.parent and (parent := named.pop(tier.parent, None)):
        found.append(tier := parent)
    return found


def _parts(tier: Tier) -> tuple[str, str]:
    """The speaker and the rest, of `Ann - words` or `tx@Ann`."""
    if ours := TierName.parse(tier.name):
        return ours.speaker, ours.kind
    kind, at, speaker = tier.name.partition("@")
    if not at:
        speaker, _, kind = tier.name.rpartition(" - ")
    is_split = at or _role_in(kind) != "unknown"
    return (speaker.strip(), kind) if is_split else ("", tier.name)


def _names_a_person(name: str, tier: Tier) -> bool:
    """These are also kinds of tier, but such a tier holds no sentences."""
    return name.endswith(("Mora", "Tobi")) and not tier.has_single_words


def _role_in(name: str) -> Role:
    written = set(_WORD.findall(name))
    lowered = {form for word in written for form in (word.lower(), word.lower().removesuffix("s"))}
    roles = (role for role, names, markers in _ROLES if lowered & names or written & markers)
    return next(roles, "unknown")
