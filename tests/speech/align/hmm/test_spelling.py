import pytest

from corpusmill.errors import UserError
from corpusmill.speech.align.hmm.spelling.graphemes import read_graphemes
from corpusmill.speech.align.hmm.spelling.lexicon import read_lexicon
from corpusmill.speech.align.hmm.spelling.speller import Speller
from corpusmill.speech.align.hmm.spelling.transcript import read_script
from corpusmill.speech.align.hmm.spelling.writing import Style


def letters(word):
    return Speller().letters(word, Style())


def phones(text, speller=None):
    """Terms with `|` between them, and a `?` after a phone whose sound is unknown."""
    terms = read_script(text, speller or Speller()).terms
    assert "".join(term.written for term in terms) == text.replace(" ", "")
    return " | ".join(
        " ".join(u.label + "?" * (u.sound == "<unk>") for u in term.variants[0] if u.label)
        for term in terms
    )


@pytest.mark.parametrize(
    ("word", "sounds"),
    [
        ("“Don't!”", "d o n t"),
        ("ÉTÉ", "e t e"),
        ("Việt", "v i e t"),
        ("Ёж", "е ж"),
        ("ΟΔΟΣ", "ο δ ο σ"),
        ("한글", "\u1112 \u1161 \u11ab \u1100 \u1173 \u11af"),
        ("हिन्दी", "ह ि न द ी"),
        ("中文。", "z h o n g w e n"),
        ("すし", "s u s h i"),
        ("كَتَبَ", "ك ت ب"),
        ("ﬁＡ", "f i a"),
        ("a1", "a <unk> <unk> <unk>"),
        ("%", "<unk> <unk> <unk>"),
        ("B2", " ".join(["<unk>"] * 6)),
        ("—", ""),
    ],
)
def test_letters_of_any_script(word, sounds):
    assert [unit.sound for unit in letters(word)] == sounds.split()


def test_tokens_keep_their_accents():
    assert [unit.symbol for unit in letters("E\u0301te\u0301")] == ["é", "t", "é"]


@pytest.mark.parametrize(
    "text",
    [
        ";;; CMUdict\nREAD  R EH1 D\nREAD(1)  R IY1 D\n",
        "read R EH1 D # past\nread(2) R IY1 D\n",
        "read\t0.99\t0.14\t1.0\t1.0\tR EH1 D\nread\t1\t0.2\t1.1\t0.9\tR IY1 D\n",
        "\ufeffread 1.0 R EH1 D\r\n\r\nread 1e-05 R IY1 D\r\nread R IY1 D",
        "read,R EH1 D\nread, R IY1 D\n,\n",
        'Word;Pronunciation\r\n"read";"R EH1 D";\r\nread;0,5;R IY1 D\r\n',
        "My words\n\nIPA , Word , Note\nR EH1 D,read,past\nR IY1 D,read\n",
        "read 0,5\tR EH1 D\t\nread\tR\tIY1\tD\n",
    ],
)
def test_lexicon_layouts(tmp_path, text):
    (tmp_path / "lexicon").write_bytes(text.encode())
    assert read_lexicon(tmp_path / "lexicon") == {"read": [["R", "EH1", "D"], ["R", "IY1", "D"]]}


def test_a_lexicons_phrase_is_not_its_first_word(tmp_path, caplog):
    (tmp_path / "lexicon").write_text("new york\tN UW Y AO R K\nnew\tN UW\n1,000\tK EY\n")
    lexicon = read_lexicon(tmp_path / "lexicon")
    assert (lexicon["new"], lexicon["1,000"]) == ([["N", "UW"]], [["K", "EY"]])
    assert "are not used: new york." in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a AH\nb,B\n", "lexicon:2: 'b,B' has no phones"),
        (b"\xe9 E", "not UTF-8"),
        (b"a AH\nash AE SH\nshe,SH IY\n", "lexicon:3: 'she,SH' joins a word and its first phone"),
        ("a AH".encode("utf-16-le"), "not UTF-8"),
        (b"she\tSH IY\tchecked", "lexicon:1: 'she' has another column"),
        (b"", "no words"),
    ],
)
def test_a_bad_lexicon_is_refused(tmp_path, content, message):
    (tmp_path / "lexicon").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_lexicon(tmp_path / "lexicon")


@pytest.mark.parametrize(
    ("word", "symbols"),
    [("“Go!”", "G OW1"), ("’em,", "AH0 M"), ("go-go", "G OW1 G OW1"), ("gone", "g o n e")],
)
def test_look_up_sees_past_punctuation_and_falls_back_on_letters(word, symbols):
    lexicon = {"go": [["G", "OW1"]], "'em": [["AH0", "M"]], "em": [["EH1", "M"]]}
    assert phones(word, Speller(lexicon)) == symbols


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Don't!”", "D o n t"),
        ("ˈkʰat͡ʃiː", "kʰ a t͡ʃ iː"),
        ("ⁿda=ka-mi+ru", "ⁿd a k a m i r u"),
        ("ɬi˧-kv̩˩˥, a:ta", "ɬ i˧ k v̩˩˥ | a: t a"),
        ("ʃiː55", "ʃ iː55"),
        ("ma⁵⁵ ni3hao3 A1", "m a⁵⁵ | n i3 h a o3 | A1"),
        ("my mp3 is a B2 = $4,250", "m y | m p 3? | i s | a | B2? | =? | $4250?"),
        ("한글", "한 글"),
        ("你好，2020年的iPhone", "你 | 好 | 2020? | 年 | 的 | i P h o n e"),
        ("<i>私は</i>きょう", "私? | は | きょ | う"),
        ("ภาษาไทย", "ภา | ษา | ไท | ย"),
        ("ភាសាខ្មែរ", "ភា | សា | ខ្មែ | រ"),
    ],
)
def test_phones_are_labelled_as_they_were_written(text, expected):
    assert phones(text) == expected


def test_a_lexicons_words_are_found_in_unspaced_text():
    speller = Speller({"你好": [["n", "ei", "h", "ou"]]})
    assert phones("啊你好。啊", speller) == "啊 | n ei h ou | 啊"


@pytest.mark.parametrize(
    "text",
    [
        "# Consonants\nng ŋ\nx k s\n' ʔ\nh -\n\n#Vowels\naa a:\na\n",
        "\ufeffGrapheme\tIPA\r\nng\t/ŋ/\tvelar\r\nx\tk s\r\n'\tʔ\r\nh\tNULL\r\naa\ta:\r\na\t\r\n",
        'My letters\nletter;sound\n"ng";"ŋ"\nx;k s\n\';ʔ\nh;∅\naa;a:\na;a\n;\n',
    ],
)
def test_a_table_of_graphemes_groups_letters_and_gives_their_sounds(tmp_path, text):
    (tmp_path / "table").write_bytes(text.encode())
    speller = Speller({}, read_graphemes(tmp_path / "table"))
    assert phones("Ngáa'axha kaang55", speller) == "Ng áa ' a x a | k aa ng55"
    sounds = [unit.sound for unit in speller.letters("'xaangk", Style())]
    assert sounds == ["/ʔ/", "/k/", "/s/", "/a:/", "/ŋ/", "k"]


@pytest.mark.parametrize(
    ("text", "message"), [("# only a note", "is empty"), ("a a\nConsonants:", "table:2:")]
)
def test_a_bad_table_of_graphemes_is_refused(tmp_path, text, message):
    (tmp_path / "table").write_text(text)
    with pytest.raises(UserError, match=message):
        read_graphemes(tmp_path / "table")


@pytest.mark.parametrize(
    "content",
    [
        "IPA\tGrapheme\nŋ\tng\nk s\tx",
        "example,letter,note,phoneme (IPA)\nsing,ng,,ŋ\n,x,rare,k s",
        "no grapheme ipa\n1 ng ŋ\n2 x k s",
    ],
)
def test_the_header_of_a_table_of_graphemes_decides_its_columns(tmp_path, content):
    (tmp_path / "table").write_text(content, encoding="utf-16")
    assert read_graphemes(tmp_path / "table") == {"ng": ["ŋ"], "x": ["k", "s"]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ann de Wit 0:00\nhello\nSpeaker 2 (1:02:03)\nhi", ["Ann de Wit", "Speaker 2"]),
        (
            "[SPEAKER_00]: hello\n[Speaker 1] hi\n(Ann): so\n[Bo:] no",
            ["SPEAKER_00", "Speaker 1", "Ann", "Bo"],
        ),
        ("[00:01 --> 00:02] [SPEAKER_00]: hello", ["SPEAKER_00"]),
        ("We met at 0:30\n[Laughs] and left", []),
    ],
)
def test_speakers_may_be_named_with_a_time_or_in_brackets(text, names):
    script = read_script(text, Speller({}))
    assert [*script.names.values()] == names
    spoken = {term.said for term in script.terms if not term.role}
    assert not names or spoken <= {"hello", "hi", "so", "no"}


def test_the_audio_decides_whether_a_verse_is_read_out():
    script = read_script("John 3:16\nfor so\nJohn 3:17\nand so", Speller({}))
    assert [[one.role for one in c.readings] for c in script.choices] == [[None, "label"]] * 2
