"""Writing small Kaldi tables by hand, and running our commands and Kaldi's on them."""

import struct
import subprocess

import kaldiio
import numpy as np

from corpusmill.formats.kaldi.egs.block_reader import read_blocks
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams
from tests.support import run


def corpusmill(folder, *arguments, **options):
    return run("corpusmill", *arguments, check=False, cwd=folder, **options)


def kaldi_output(kaldi, program, *arguments, status=0, **options) -> bytes:
    command = [kaldi / program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, **options)
    assert result.returncode == status, result.stderr.decode(errors="replace")
    return result.stdout


def random_features(lengths, dim=3, seed=0):
    random = np.random.default_rng(seed)
    return {key: random.normal(2, 3, (n, dim)).astype(np.float32) for key, n in lengths.items()}


def save(path, arrays):
    """Write `path` and its index, and return the archive's specifier."""
    kaldiio.save_ark(str(path), arrays, scp=str(path.with_suffix(".scp")))
    return f"ark:{path}"


def save_alignments(path, alignments):
    return save(path, {key: np.array(labels, np.int32) for key, labels in alignments.items()})


def save_posteriors(path, posteriors):
    """As text. Each utterance is a list of frames, and each frame one of (label, weight)."""
    lines = [
        " ".join([key, *(f"[ {' '.join(f'{n} {w}' for n, w in frame)} ]" for frame in frames)])
        for key, frames in posteriors.items()
    ]
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return f"ark:{path}"


def read_examples(table):
    blocks = read_blocks(Streams(), ReadSpecifier.of_file(table))
    return {key.decode(): example for block in blocks for key, example in block}


def labels_in(table):
    return {
        key: np.frombuffer(example.labels, "<i4").tolist()
        for key, example in read_examples(table).items()
    }


def sized(value):
    return struct.pack("<bf" if isinstance(value, float) else "<bi", 4, value)


def hard(*labels):
    return b"<Lab1> " + sized(len(labels)) + struct.pack(f"<{len(labels)}i", *labels)


def frame(*numbers):
    """A soft frame, from a label, its weight, the next label and so on."""
    return b"".join(map(sized, [len(numbers) // 2, *numbers]))


CM3 = b"CM3 " + struct.pack("<ffii", -1, 4, 3, 2) + bytes([0, 9, 80, 128, 200, 255])
FM = b"FM " + sized(3) + sized(2) + np.arange(6, dtype="<f4").tobytes()
DM = b"DM " + sized(3) + sized(2) + (np.arange(6) / 7).tobytes()
NO_SPEAKER = b"FV " + sized(0)
DV = b"DV " + sized(2) + np.array([0.1, -2]).tobytes()


def example(key, labels, matrix=CM3, speaker=NO_SPEAKER, left=1):
    parts = key.encode(), labels, matrix, sized(left), speaker
    return (
        b"%b \0B<NnetExample> %b<InputFrames> %b<LeftContext> %b<SpkInfo> %b</NnetExample> " % parts
    )


EVERY_FORM = b"".join(
    [
        example("u-0", hard(1, 2)),
        example("u-2", hard(1, 2), speaker=b"FV " + sized(1) + struct.pack("<f", 0.5)),
        example("u-1", b"<Lab2> " + sized(2) + frame(3, 0.25, 7, 0.75) + frame()),
        example("u-3", b"<Lab2> " + sized(1) + frame(4, 1.0), FM),
        example("u-4", b"<Labels> " + frame(5, 0.5, 6, 0.5), DM, DV),
        b"u-5 <NnetExample> <Lab1> [ 1 ]\n<InputFrames>  [\n  0 1 \n  2 3.5 ]\n<LeftContext> 1 "
        b"<SpkInfo>  [ 2 ]\n</NnetExample> ",
        example("gone-0", b"<Labels> " + frame(5, 1.0)),
        example("gone-1", b"<Lab2> " + sized(1) + frame(5, 0.5)),
        example("u-0", hard(7, 7)),
    ]
)

LENGTHS = [0, -1, 1, 255, 2**16, 2**24 - 1, 2**28, 2**31 - 1, -(2**31)]


def mutate(content, chance):
    data, at = bytearray(content), chance.randrange(len(content))
    sizes = [index + 1 for index, byte in enumerate(data) if byte == 4] or [at]
    match chance.randrange(6):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + chance.randint(1, 12)]
        case 2:
            data[at:at] = chance.randbytes(chance.randint(1, 6))
        case 3:
            data[at] ^= 1 << chance.randrange(8)
        case kind:
            at = at if kind == 4 else chance.choice(sizes)
            data[at : at + 4] = struct.pack("<i", chance.choice(LENGTHS))
    return data
