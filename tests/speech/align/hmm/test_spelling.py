import pytest

from corpusmill.errors import UserError
from corpusmill.speech.align.hmm.lexicon import read_lexicon
from corpusmill.speech.align.hmm.spelling import letters, spell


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
    assert [[unit.symbol for unit in variant] for variant in spell(word, lexicon)] == [
        symbols.split()
    ]
