"""Praat's backslash trigraphs, which spell what is not ASCII: `\\sw` is ə."""

import re
import unicodedata

_LETTERS = """
    as ɑ  at ɐ  ab ɒ  ay ɒ  ae æ  Ae Æ  ao å  Ao Å  ct ɔ  ef ɛ  er ɜ  e- ɘ  sw ə  sr ɚ  kb ɞ  ic ɪ
    i- ɨ  yc ʏ  o/ ø  O/ Ø  o- ɵ  oe œ  Oe ɶ  rh ɤ  hs ʊ  u- ʉ  vt ʌ  mt ɯ
    b^ ɓ  bc ʙ  bf β  cc ɕ  cf χ  d. ɖ  d^ ɗ  dh ð  ff ɸ  fh ɾ  gs ɡ  g^ ɠ  gc ɢ  G^ ʛ  gf ɣ  h- ħ
    h^ ɦ  hc ʜ  hj ɧ  ht ɥ  j- ɟ  j^ ʄ  jc ʝ  l- ɬ  l. ɭ  l~ ɫ  lc ʟ  lz ɮ  mj ɱ  ml ɰ  n. ɳ  nc ɴ
    ng ŋ  nj ɲ  r. ɻ  f. ɽ  rc ʀ  ri ʁ  rl ɺ  rt ɹ  s. ʂ  sh ʃ  ss ß  t. ʈ  tf θ  te θ  th þ  Th Þ
    vs ʋ  wt ʍ  yt ʎ  z. ʐ  zc ʑ  zh ʒ  ?g ʔ  ?- ʡ  9e ʕ  9- ʢ  ts ʦ  tS ʧ  l/ ł  L/ Ł
    O. ʘ  |1 ǀ  |2 ǁ  |- ǂ  !f ǃ  al α  be β  ga γ  de δ  ep ε  fi φ  ci χ  si σ  mu μ  om ω
    :f ː  .f ˑ  '1 ˈ  '2 ˌ  |f |  [f [  ]f ]  ap ʼ  hr ˞  ^h ʰ  ^H ʱ  ^j ʲ  ^w ʷ  ^g ˠ  ^9 ˤ  ^? ˀ
    ^l ˡ  ^m ᵐ  ^n ⁿ  ^N ᵑ  _u ‿  ?d ¿  !d ¡  bs \\
"""
# These follow their letter.
_DIACRITICS = {
    **{"`^": "\u0300", "'^": "\u0301", "^^": "\u0302", "~^": "\u0303", "-^": "\u0304"},
    **{"N^": "\u0306", ":^": "\u0308", "0^": "\u030a", "v^": "\u030c", "cn": "\u031a"},
    **{"T(": "\u0318", "T)": "\u0319", "cv": "\u031c", "T^": "\u031d", "Tv": "\u031e"},
    **{"+v": "\u031f", "-v": "\u0320", ":v": "\u0324", "0v": "\u0325", "|v": "\u0329"},
    **{"Nv": "\u032a", "nv": "\u032f", "~v": "\u0330", "3v": "\u0339", "Uv": "\u033a"},
    **{"Dv": "\u033b", "li": "\u0361"},
}
# As in \a" for ä.
_ACCENTS = {
    **{"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", '"': "\u0308"},
    **{"<": "\u030c", ",": "\u0327", ";": "\u0328"},
}
_SIGNS = dict(zip(_LETTERS.split()[::2], _LETTERS.split()[1::2], strict=True)) | _DIACRITICS


def decode_trigraphs(text: str) -> str:
    """A backslash that opens none is kept."""
    return re.sub(r"\\([^\\]{2})", _sign, text) if "\\" in text else text


def _sign(match: re.Match[str]) -> str:
    if (code := match[1]) in _SIGNS:
        return _SIGNS[code]
    accented = unicodedata.normalize("NFC", code[0] + _ACCENTS.get(code[1], code[1]))
    return accented if len(accented) == 1 else match[0]
